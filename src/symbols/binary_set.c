#include "symbols/binary_set.h"

#include "base/io/output.h"
#include "base/threads/parallel.h"
#include "symbols/interpreted.h"
#include "symbols/jit/load.h"

#include <sys/mman.h>

/* Of several entries for one path, the first holds. */
static void list_build_ids(struct binary_set *set, const struct build_id_list *entries)
{
    FOR_EACH (entry, entries) {
        u32 path = string_table_intern(&set->listed_paths, entry->path);
        if (path == set->listed_ids.count)
            vector_push(&set->listed_ids, entry->build_id);
    }
}

struct binary_set *binary_set_create(const struct symbol_settings *settings,
                                     const struct recorded_binaries *recorded)
{
    struct binary_set *set = NEW(struct binary_set);
    symbol_search_init(&set->search, settings, recorded);
    set->prefetcher = prefetcher_create();
    pthread_mutex_init(&set->lock, NULL);
    if (recorded) {
        set->architecture = recorded->origin.architecture;
        set->is_of_simpleperf = recorded->is_simpleperf;
        list_build_ids(set, recorded->build_ids);
        enclosures_list(&recorded->enclosures, ENCLOSED_JIT_HISTORY, &set->jit_histories);
        vector_reserve(set, recorded->mapping_count + set->jit_histories.count + 1);
    }
    u64 offset;
    binary_set_add(set, &(struct mmap_record){.path = "[unknown]"}, MAPPED_BY_PROCESS, &offset);
    return set;
}

void binary_set_destroy(struct binary_set *set)
{
    prefetcher_destroy(set->prefetcher);
    symbol_search_deinit(&set->search);
    FOR_EACH (binary, set)
        if (*binary)
            binary_destroy(*binary);
    vector_deinit(set);
    vector_deinit(&set->listed_ids);
    string_table_deinit(&set->listed_paths);
    string_table_deinit(&set->jit_histories);
    string_table_deinit(&set->keys);
    id_map_deinit(&set->last_of_file_id);
    pthread_mutex_destroy(&set->lock);
    free(set);
}

/* A process of 32 bits gets another vDSO than the rest, under the same name. */
static bool is_of_narrow_vdso(const struct binary_set *set, const struct mmap_record *mmap)
{
    bool has_two_kinds = !set->architecture || text_equal(set->architecture, "x86_64");
    return has_two_kinds && !set->is_of_simpleperf && mmap->start <= UINT32_MAX &&
           text_equal(mmap->path, "[vdso]");
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "[stack", "[heap]",    "[anon:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_after(path, prefixes[i]))
            return true;
    return !*path;
}

/* A compiler that may not write where it executes maps one nameless file twice. A loader never shares code.
 */
static bool is_written_elsewhere(const struct mmap_record *mmap)
{
    bool is_shared_code =
        (mmap->protection & PROT_EXEC) && (mmap->flags & MAP_SHARED) && !mmap->build_id.size;
    return is_shared_code && (text_after(mmap->path, "/memfd:") || text_after(mmap->path, "/dev/shm/") ||
                              text_ends_with(mmap->path, " (deleted)"));
}

static enum binary_kind kind_of(const struct binary_set *set, const struct mmap_record *mmap,
                                enum mapping_origin origin)
{
    if (origin == MADE_BY_KERNEL)
        return BINARY_KERNEL_PROGRAM;
    if (origin == MAPPED_BY_KERNEL) {
        /* Old versions of perf left out the closing bracket. */
        bool is_kernel =
            text_after(mmap->path, "[kernel.kallsyms") || text_after(mmap->path, "[guest.kernel");
        return is_kernel ? BINARY_KERNEL : BINARY_MODULE;
    }
    if (address_is_interpreted(mmap->start))
        return BINARY_INTERPRETED;
    if (text_equal(mmap->path, "[vdso]") || text_equal(mmap->path, NARROW_VDSO))
        return BINARY_VDSO;
    if (jit_is_dump_path(mmap->path))
        return BINARY_JIT_DUMP;
    if (is_anonymous(mmap->path))
        return mmap->protection & PROT_EXEC ? BINARY_JIT : BINARY_MEMORY;
    if (is_written_elsewhere(mmap) && !set->is_of_simpleperf)
        return BINARY_JIT;
    return mmap->path[0] == '[' ? BINARY_MEMORY : BINARY_FILE;
}

/* "/lib/modules/.../snd-hda.ko.xz" is "[snd_hda]". */
static char *module_name(const char *path)
{
    const char *base = text_base_name(path);
    const char *suffix = strstr(base, ".ko");
    if (!suffix)
        return text_copy(base);
    char *name = text_format("[%.*s]", (int)(suffix - base), base);
    for (char *next = name; *next; next++)
        if (*next == '-')
            *next = '_';
    return name;
}

/* Its mapping is named as in "[kernel.kallsyms]_text", and has the address of that symbol for its offset. */
static void name_kernel(struct binary *kernel, const struct mmap_record *mmap)
{
    const char *bracket = strchr(mmap->path, ']');
    const char *anchor = bracket ? bracket + 1 : "";
    kernel->path =
        bracket ? memory_copy(mmap->path, (size_t)(anchor - mmap->path)) : text_copy(KERNEL_MAPPING_NAME);
    kernel->name = text_copy(kernel->path);
    kernel->anchor = text_copy(*anchor ? anchor : "_text");
    kernel->load_address = *anchor ? mmap->offset : 0;
}

static char *path_of_jit_map(u32 pid)
{
    return text_format("/tmp/perf-%d.map", (int)pid);
}

static void name_binary(struct binary *binary, const struct mmap_record *mmap)
{
    if (binary->kind == BINARY_KERNEL) {
        name_kernel(binary, mmap);
        return;
    }
    if (binary->kind == BINARY_INTERPRETED) {
        binary->path = text_copy(interpreted_file_in(mmap->path));
        binary->name = text_copy(text_base_name(binary->path));
        return;
    }
    bool has_jit_map = binary->kind == BINARY_JIT;
    binary->path = has_jit_map ? path_of_jit_map(mmap->pid) : text_copy(mmap->path);
    switch (binary->kind) {
    case BINARY_JIT:
    case BINARY_JIT_DUMP:
        binary->name = text_format("[JIT] tid %d", (int)mmap->pid);
        break;
    case BINARY_MODULE:
        binary->name = module_name(mmap->path);
        binary->load_address = mmap->start;
        binary->anchor = text_copy("__start_of_module");
        break;
    case BINARY_FILE:
        binary->name = text_copy(text_base_name(mmap->path));
        binary->runtime = runtime_of_file(binary->name);
        break;
    default:
        binary->name = text_copy(mmap->path);
    }
}

static struct build_id build_id_of(const struct binary_set *set, const struct mmap_record *mmap,
                                   const char *path)
{
    if (mmap->build_id.size)
        return mmap->build_id;
    u32 listed = string_table_find(&set->listed_paths, path);
    return listed == NO_ID ? mmap->build_id : set->listed_ids.items[listed];
}

static struct binary *create_binary(struct binary_set *set, enum binary_kind kind,
                                    const struct mmap_record *mmap)
{
    struct binary *binary = NEW(struct binary);
    binary->id = (u32)set->count;
    binary->kind = kind;
    binary->search = &set->search;
    binary->inode = mmap->inode;
    binary->generation = mmap->generation;
    binary->pid = mmap->pid;
    binary->mapped_start = mmap->start;
    binary->mapped_end = mmap->start + mmap->length;
    binary->mapped_offset = mmap->offset;
    binary->has_absolute_offsets = mmap->protection & SIMPLEPERF_PROTECTION_JIT;
    binary->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    binary->source_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_init(&binary->names_lock, NULL);
    name_binary(binary, mmap);
    binary->recorded_path = text_copy(kind == BINARY_KERNEL ? binary->path : mmap->path);
    binary->build_id = build_id_of(set, mmap, binary->path);
    return binary;
}

/* One path can be several binaries: rebuilt while recording, or in another container. */
static void write_key(const struct binary_set *set, const struct mmap_record *mmap, enum binary_kind kind,
                      struct output *key)
{
    output_char(key, (char)kind);
    if (kind == BINARY_JIT) {
        output_bytes(key, &mmap->pid, sizeof mmap->pid);
        return;
    }
    struct build_id build_id = build_id_of(set, mmap, mmap->path);
    output_bytes(key, build_id.bytes, sizeof build_id.bytes);
    if (!build_id.size)
        output_bytes(key, &mmap->inode, sizeof mmap->inode);
    output_text(key, mmap->path);
    /* simpleperf's old symbols count from the start of each mapping. */
    if (set->is_of_simpleperf)
        output_bytes(key, &mmap->offset, sizeof mmap->offset);
}

static struct binary *intern_binary(struct binary_set *set, const struct mmap_record *mmap,
                                    enum binary_kind kind)
{
    SCOPED(output) key = {0};
    write_key(set, mmap, kind, &key);
    u32 id = string_table_intern_bytes(&set->keys, key.bytes, key.size);
    if (id == set->count)
        vector_push(set, create_binary(set, kind, mmap));
    return set->items[id];
}

static bool has_path_and_build_of(const struct binary *binary, const struct mmap_record *mmap)
{
    return text_equal(binary->recorded_path, mmap->path) &&
           memcmp(binary->build_id.bytes, mmap->build_id.bytes, mmap->build_id.size) == 0;
}

/* Every process of a build maps the same few files, so those are found without a key being made. */
static struct binary *find_binary(struct binary_set *set, const struct mmap_record *mmap,
                                  enum mapping_origin origin)
{
    if (origin != MAPPED_BY_PROCESS || set->is_of_simpleperf)
        return intern_binary(set, mmap, kind_of(set, mmap, origin));
    const struct build_id *build_id = &mmap->build_id;
    u64 file_id = build_id->size ? load_u64(build_id->bytes) : mmap->inode;
    u32 last = id_map_find(&set->last_of_file_id, build_id->size, file_id);
    if (last != NO_ID && has_path_and_build_of(set->items[last], mmap))
        return set->items[last];
    struct binary *binary = intern_binary(set, mmap, kind_of(set, mmap, origin));
    if (binary->kind == BINARY_FILE)
        id_map_set(&set->last_of_file_id, build_id->size, file_id, binary->id);
    return binary;
}

/* One path and build id may be mapped in two layouts. Offsets are all given in the first. */
static u64 offset_in_first_layout(struct binary *binary, const struct mmap_record *mmap)
{
    if (!(mmap->protection & PROT_EXEC) || !binary->build_id.size)
        return mmap->offset;
    struct code_mapping mapping = {mmap->start, mmap->length, mmap->offset};
    if (!binary->has_code_mapping) {
        binary->code_mapping = mapping;
        binary->has_code_mapping = true;
    }
    return layout_offset_like(&binary->code_mapping, &mapping);
}

/* See binary.h for what an offset is in each kind. */
static u64 offset_of_mapping(struct binary *binary, const struct mmap_record *mmap)
{
    if (binary->kind == BINARY_FILE) {
        u64 in_file = offset_in_first_layout(binary, mmap);
        return mmap->protection & SIMPLEPERF_PROTECTION_JIT ? mmap->start : in_file;
    }
    bool is_address =
        binary->kind == BINARY_KERNEL || binary->kind == BINARY_JIT || binary->kind == BINARY_MEMORY;
    return is_address ? mmap->start : 0;
}

struct binary *binary_set_add(struct binary_set *set, const struct mmap_record *mmap,
                              enum mapping_origin origin, u64 *offset)
{
    struct mmap_record renamed;
    if (UNLIKELY(is_of_narrow_vdso(set, mmap))) {
        renamed = *mmap;
        renamed.path = NARROW_VDSO;
        mmap = &renamed;
    }
    pthread_mutex_lock(&set->lock);
    struct binary *binary = find_binary(set, mmap, origin);
    *offset = offset_of_mapping(binary, mmap);
    if (binary->runtime)
        id_map_set(&set->search.runtime_of_pid, 0, mmap->pid, binary->runtime);
    if (binary->kind == BINARY_JIT_DUMP)
        *map_entry(&set->search.dump_of_pid, 0, mmap->pid) = binary;
    pthread_mutex_unlock(&set->lock);
    return binary;
}

struct binary *binary_set_jit_history(struct binary_set *set, u32 pid)
{
    AUTO_FREE char *path = path_of_jit_map(pid);
    if (!set->search.is_live && string_table_find(&set->jit_histories, path) == NO_ID)
        return NULL;
    struct mmap_record mmap = {.pid = pid, .protection = PROT_EXEC, .path = "//anon"};
    u64 offset;
    return binary_set_add(set, &mmap, MAPPED_BY_PROCESS, &offset);
}

struct binary *binary_set_add_named(struct binary_set *set, const struct named_binary *named)
{
    if (named->kind == BINARY_MEMORY && text_equal(named->name, set->items[UNKNOWN_BINARY]->name))
        return set->items[UNKNOWN_BINARY];
    SCOPED(output) key = {0};
    output_format(&key, "named %d %s%c%s%c%s", named->kind, named->name, 0, named->recorded_path, 0,
                  named->problem);
    u32 id = string_table_intern_bytes(&set->keys, key.bytes, key.size);
    if (id < set->count)
        return set->items[id];
    struct binary *binary = create_binary(set, BINARY_MEMORY, &(struct mmap_record){.path = named->name});
    binary->kind = named->kind;
    free(binary->path);
    free(binary->recorded_path);
    binary->path = text_copy(named->path);
    binary->recorded_path = text_copy(named->recorded_path);
    binary->named_code = named_code_create();
    binary->problem = *named->problem ? error_new(ERROR_NO_SYMBOLS, "%s", named->problem) : NULL;
    binary->is_loaded = true;
    binary->has_source = true;
    return *vector_push(set, binary);
}

void binary_set_rest(struct binary_set *set)
{
    prefetcher_destroy(set->prefetcher);
    set->prefetcher = prefetcher_create();
}

void binary_set_discard(struct binary_set *set, u32 id)
{
    binary_destroy(TAKE(set->items[id]));
}

static void load_early(void *binary)
{
    binary_load(binary);
}

static void load_source_early(void *binary)
{
    binary_load_source(binary);
}

void binary_set_expect(struct binary_set *set, struct binary *binary, bool with_source)
{
    if (binary->kind != BINARY_MEMORY && !binary->named_code)
        prefetcher_add(set->prefetcher, with_source ? load_source_early : load_early, binary);
}
