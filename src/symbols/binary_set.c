#include "symbols/binary_set.h"

#include "base/containers/sort.h"
#include "base/io/output.h"
#include "base/threads/parallel.h"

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
        vector_reserve(set, recorded->mapping_count + 1);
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
        binary_destroy(*binary);
    vector_deinit(set);
    vector_deinit(&set->listed_ids);
    string_table_deinit(&set->listed_paths);
    string_table_deinit(&set->names);
    id_map_deinit(&set->first_of_name);
    string_table_deinit(&set->keys);
    id_map_deinit(&set->last_of_mark);
    pthread_mutex_destroy(&set->lock);
    free(set);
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

static enum binary_kind kind_of(const struct mmap_record *mmap, enum mapping_origin origin)
{
    if (origin == MADE_BY_KERNEL)
        return BINARY_KERNEL_PROGRAM;
    if (origin == MAPPED_BY_KERNEL) {
        /* Old versions of perf left out the closing bracket. */
        bool is_kernel =
            text_after(mmap->path, "[kernel.kallsyms") || text_after(mmap->path, "[guest.kernel");
        return is_kernel ? BINARY_KERNEL : BINARY_MODULE;
    }
    if (text_equal(mmap->path, "[vdso]"))
        return BINARY_VDSO;
    if (jit_is_dump_path(mmap->path))
        return BINARY_JIT_DUMP;
    if (is_anonymous(mmap->path))
        return mmap->protection & PROT_EXEC ? BINARY_JIT : BINARY_MEMORY;
    return mmap->path[0] == '[' ? BINARY_MEMORY : BINARY_FILE;
}

/* "/lib/modules/.../snd-hda.ko.xz" is "[snd_hda]". */
static char *module_name(const char *path)
{
    const char *base = text_base_name(path), *suffix = strstr(base, ".ko");
    if (!suffix)
        return text_copy(base);
    char *name = text_format("[%.*s]", (int)(suffix - base), base);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

static void name_binary(struct binary *binary, const struct mmap_record *mmap)
{
    const char *path = mmap->path, *bracket = strchr(path, ']');
    if (binary->kind == BINARY_KERNEL) {
        binary->path =
            bracket ? memory_copy(path, (size_t)(bracket + 1 - path)) : text_copy(KERNEL_MAPPING_NAME);
        binary->anchor = text_copy(bracket && bracket[1] ? bracket + 1 : "_text");
        binary->load_address = bracket && bracket[1] ? mmap->offset : 0;
    } else if (binary->kind == BINARY_JIT) {
        binary->path = text_format("/tmp/perf-%d.map", (int)mmap->pid);
    } else {
        binary->path = text_copy(path);
    }
    if (binary->kind == BINARY_JIT || binary->kind == BINARY_JIT_DUMP)
        binary->name = text_format("[JIT] tid %d", (int)mmap->pid);
    if (binary->kind == BINARY_MODULE) {
        binary->name = module_name(path);
        binary->load_address = mmap->start;
        binary->anchor = text_copy("__start_of_module");
    }
    if (!binary->name)
        binary->name = text_copy(binary->kind == BINARY_FILE ? text_base_name(path) : binary->path);
}

static struct build_id build_id_of(const struct binary_set *set, const struct mmap_record *mmap,
                                   const char *path)
{
    u32 listed = mmap->build_id.size ? NO_ID : string_table_find(&set->listed_paths, path);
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
    binary->lock = binary->source_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_mutex_init(&binary->names_lock, NULL);
    name_binary(binary, mmap);
    binary->namesake =
        id_map_intern(&set->first_of_name, 0, string_table_intern(&set->names, binary->name), binary->id);
    binary->recorded_path = text_copy(kind == BINARY_KERNEL ? binary->path : mmap->path);
    binary->build_id = build_id_of(set, mmap, binary->path);
    return binary;
}

static struct binary *intern_binary(struct binary_set *set, const struct mmap_record *mmap,
                                    enum binary_kind kind)
{
    /* One path can be several binaries: rebuilt while recording, or in another container. */
    SCOPED(output) key = {0};
    output_char(&key, (char)kind);
    if (kind == BINARY_JIT) {
        output_bytes(&key, &mmap->pid, sizeof mmap->pid);
    } else {
        struct build_id build_id = build_id_of(set, mmap, mmap->path);
        output_bytes(&key, build_id.bytes, sizeof build_id.bytes);
        output_bytes(&key, &mmap->inode, build_id.size ? 0 : sizeof mmap->inode);
        output_text(&key, mmap->path);
        /* simpleperf's old symbols count from the start of each mapping. */
        output_bytes(&key, &mmap->offset, set->is_of_simpleperf ? sizeof mmap->offset : 0);
    }
    u32 id = string_table_intern_bytes(&set->keys, key.bytes, key.size);
    if (id == set->count)
        vector_push(set, create_binary(set, kind, mmap));
    return set->items[id];
}

/* Every process of a build maps the same few files. */
static struct binary *find_binary(struct binary_set *set, const struct mmap_record *mmap,
                                  enum mapping_origin origin)
{
    if (origin != MAPPED_BY_PROCESS || set->is_of_simpleperf)
        return intern_binary(set, mmap, kind_of(mmap, origin));
    const struct build_id *build_id = &mmap->build_id;
    u64 mark = build_id->size ? load_u64(build_id->bytes) : mmap->inode;
    u32 last = id_map_find(&set->last_of_mark, build_id->size, mark);
    struct binary *binary = last == NO_ID ? NULL : set->items[last];
    if (binary && text_equal(binary->recorded_path, mmap->path) &&
        (!build_id->size || memcmp(binary->build_id.bytes, build_id->bytes, build_id->size) == 0))
        return binary;
    binary = intern_binary(set, mmap, kind_of(mmap, origin));
    if (binary->kind == BINARY_FILE)
        id_map_set(&set->last_of_mark, build_id->size, mark, binary->id);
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

struct binary *binary_set_add(struct binary_set *set, const struct mmap_record *mmap,
                              enum mapping_origin origin, u64 *offset)
{
    pthread_mutex_lock(&set->lock);
    struct binary *binary = find_binary(set, mmap, origin);
    enum binary_kind kind = binary->kind;
    u64 file_offset = kind == BINARY_FILE ? offset_in_first_layout(binary, mmap) : 0;
    pthread_mutex_unlock(&set->lock);
    if (kind == BINARY_FILE)
        *offset = mmap->protection & SIMPLEPERF_PROTECTION_JIT ? mmap->start : file_offset;
    else
        *offset = kind == BINARY_KERNEL || kind == BINARY_JIT || kind == BINARY_MEMORY ? mmap->start : 0;
    return binary;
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
    if (binary->kind != BINARY_MEMORY)
        prefetcher_add(set->prefetcher, with_source ? load_source_early : load_early, binary);
}

struct ranked_binary {
    u64 rank;
    const struct binary *binary;
    u64 samples;
};

void binaries_explain(struct binary *const *binaries, const u64 *samples, size_t count, struct notes *notes)
{
    enum { MOST_NAMED = 8 };
    AUTO_VECTOR(struct ranked_binary) missing = {0};
    double total = 0;
    bool download_failed = false;
    for (size_t i = 0; i < count; i++) {
        struct binary *binary = binaries[i];
        total += (double)samples[i];
        if (!samples[i] || binary->kind == BINARY_MEMORY)
            continue;
        binary_load(binary);
        const struct symbol_search *search = binary->search;
        download_failed |= search->downloader.has_failed;
        if (binary->kind == BINARY_JIT_DUMP && !search->is_live && !search->has_monotonic_times)
            notes_add(notes, NOTE_JIT_CLOCK,
                      "The samples are not timed by the clock of the jitdump, so code that was "
                      "replaced has the name of what came last. Record with -k monotonic.");
        if (binary->problem)
            vector_push(&missing, (struct ranked_binary){~samples[i], binary, samples[i]});
    }
    vector_sort_by(&missing, rank);

    double unnamed = 0;
    for (size_t i = 0; i < missing.count; i++) {
        const struct binary *binary = missing.items[i].binary;
        double share = 100 * (double)missing.items[i].samples / total;
        if (i < MOST_NAMED)
            notes_add(notes, NOTE_NO_SYMBOLS, "No symbols for %s (%.2f%% of samples): %s.", binary->name,
                      share, binary->problem->message);
        else
            unnamed += share;
    }
    if (missing.count > MOST_NAMED)
        notes_add(notes, NOTE_NO_SYMBOLS, "No symbols for %zu more binaries (%.2f%% of samples).",
                  missing.count - MOST_NAMED, unnamed);
    mapped_files_explain(notes);
    if (download_failed)
        notes_add(notes, NOTE_DEBUGINFOD_FAILED,
                  "A debuginfod server in DEBUGINFOD_URLS did not answer, so debug files may be missing.");
    if (count && samples[UNKNOWN_BINARY])
        notes_add(notes, NOTE_NO_MAPPING,
                  "%.2f%% of samples are at addresses for which the recording has no mapping.",
                  100 * (double)samples[UNKNOWN_BINARY] / total);
}
