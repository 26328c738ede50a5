#include "capture/inject/jit_mappings.h"

#include "base/containers/sort.h"
#include "symbols/jit/image.h"
#include "symbols/jit/load.h"
#include "tasks/jit_view.h"

#include <errno.h>
#include <sys/mman.h>

struct jit_mapping {
    u64 time;
    u64 address;
    u32 pid;
    const char *path;
    struct jit_image image;
};

/* A jitdump, as its compiler has mapped it to tell of it. */
struct dump {
    u32 pid;
    u64 mapped_at;
    struct binary *file;
    struct binary *code; /* the same, or the history that a recorder has kept of it */
};

struct dump_list {
    MAP(struct dump) by_code;
};

static void dump_list_deinit(struct dump_list *dumps)
{
    map_deinit(&dumps->by_code);
}

/* Sets `binary` to NULL for a record that is no mapping of a process. */
static struct error *find_mapped_binary(struct binary_set *binaries, const struct record *record,
                                        struct mmap_record *mmap, struct binary **binary)
{
    *binary = NULL;
    bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
    if (!is_mapping || record_cpu_mode(record) != PERF_RECORD_MISC_USER)
        return NULL;
    TRY(record_decode_mmap(record, mmap));
    u64 offset;
    *binary = binary_set_add(binaries, mmap, MAPPED_BY_PROCESS, &offset);
    return NULL;
}

static void add_dump(struct jit_mappings *mappings, struct dump_list *dumps, struct dump dump,
                     struct notes *notes)
{
    binary_load(dump.file);
    bool is_in_history = !dump.file->jit && !dump.file->problem;
    dump.code = is_in_history ? binary_set_jit_history(mappings->binaries, dump.pid) : NULL;
    if (!dump.code)
        dump.code = dump.file;
    binary_load(dump.code);
    if (dump.code->problem || !dump.code->jit) {
        notes_add(notes, NOTE_NO_CODE, "The code of %s gets no files: %s.", dump.file->path,
                  dump.code->problem ? dump.code->problem->message : "the recording does not have it");
        return;
    }
    id_map_set(&mappings->converted_dumps, 0, dump.file->id, 0);
    map_intern(&dumps->by_code, 0, dump.code->id, dump);
}

static struct error *find_dumps(struct jit_mappings *mappings, const struct recording *recording,
                                struct dump_list *dumps, struct notes *notes)
{
    AUTO(record_stream) stream = recording_stream(recording);
    struct record_span span = {0};
    for (struct record record; record_stream_next(stream, &span, &record);) {
        struct mmap_record mmap;
        struct binary *binary;
        TRY(find_mapped_binary(mappings->binaries, &record, &mmap, &binary));
        if (!binary || binary->kind != BINARY_JIT_DUMP)
            continue;
        u64 time = schema_time_of(&recording->schema, &record, 0);
        add_dump(mappings, dumps, (struct dump){.pid = mmap.pid, .mapped_at = time, .file = binary}, notes);
    }
    return recording_check(recording);
}

/* A recording may name any path, so its word alone is not enough to write there. */
static struct error *find_folder(const struct dump *dump, char **folder)
{
    const char *path = dump->file->path;
    bool is_there = path[0] == '/' && access(path, R_OK) == 0;
    AUTO_FREE char *parent = is_there ? memory_copy(path, (size_t)(text_base_name(path) - path)) : NULL;
    *folder = realpath(parent && access(parent, W_OK) == 0 ? parent : ".", NULL);
    return *folder ? NULL : error_from_errno(errno, "cannot find a folder for the code of %s", path);
}

/* Gives the mapping its path and image. */
static struct error *write_file(struct jit_mappings *mappings, const struct dump *dump, const char *folder,
                                u64 offset, struct jit_mapping *mapping)
{
    id_map_increment(&mappings->file_counts, 0, dump->pid);
    u32 number = id_map_find(&mappings->file_counts, 0, dump->pid);
    AUTO_FREE char *path =
        text_format("%s/jitted-%u-%u.so", text_equal(folder, "/") ? "" : folder, dump->pid, number);
    u32 kept = string_table_intern(&mappings->paths, path);
    mapping->path = string_table_text(&mappings->paths, kept);
    return jit_image_write(dump->code->jit, offset, path, &mapping->image);
}

static struct error *convert_dump(struct jit_mappings *mappings, const struct dump *dump)
{
    AUTO_FREE char *folder = NULL;
    TRY(find_folder(dump, &folder));
    u64 lead = jit_clock_lead(dump->code, dump->mapped_at);
    SCOPED(id_map) first_mapping_of_code = {0};
    FOR_EACH (load, &dump->code->jit->dumped) {
        /* Code that has been moved keeps its file. */
        u32 first = id_map_intern(&first_mapping_of_code, 0, load->offset, (u32)mappings->count);
        struct jit_mapping mapping = {.pid = dump->pid};
        if (first < mappings->count)
            mapping = mappings->items[first];
        else
            TRY(write_file(mappings, dump, folder, load->offset, &mapping));
        mapping.address = load->address;
        mapping.time = load->time ? MAX(load->time - lead, dump->mapped_at) : dump->mapped_at;
        vector_push(mappings, mapping);
    }
    if (mapped_file_has_changed(&dump->code->jit_file))
        return error_new(ERROR_FILE_CHANGED, "%s changed while it was being read", dump->file->path);
    return NULL;
}

struct error *jit_mappings_make(struct jit_mappings *mappings, const struct recording *recording,
                                struct binary_set *binaries, struct build_id_table *build_ids,
                                struct notes *notes)
{
    mappings->binaries = binaries;
    SCOPED(dump_list) dumps = {0};
    TRY(find_dumps(mappings, recording, &dumps, notes));
    if (dumps.by_code.count && !recording->schema.formats.items[0].layout.trailer.time)
        return error_hint(
            error_new(ERROR_MISSING_FIELD, "%s has no times, by which to place JIT code", recording->name),
            "Record with -T -k mono.");
    if (!recording->has_jit_dump)
        notes_add(notes, NOTE_NO_CODE, "No process in %s mapped a jitdump, so --jit adds nothing.",
                  recording->name);
    bool is_explained = false;
    FOR_EACH (dump, &dumps.by_code) {
        TRY(convert_dump(mappings, dump));
        is_explained = is_explained || jit_explain(dump->code, notes);
    }
    vector_sort_by(mappings, time);
    FOR_EACH (mapping, mappings)
        build_id_table_add(build_ids, (struct build_id_record){.pid = NO_ID,
                                                               .cpu_mode = PERF_RECORD_MISC_USER,
                                                               .build_id = mapping->image.build_id,
                                                               .path = mapping->path});
    return NULL;
}

void jit_mappings_deinit(struct jit_mappings *mappings)
{
    vector_deinit(mappings);
    string_table_deinit(&mappings->paths);
    id_map_deinit(&mappings->file_counts);
    id_map_deinit(&mappings->converted_dumps);
    id_map_deinit(&mappings->mapped_pids);
}

void jit_mappings_write_before(struct jit_mappings *mappings, u64 time, const struct sample_layout *layout,
                               struct output *records)
{
    while (mappings->written < mappings->count && mappings->items[mappings->written].time < time) {
        const struct jit_mapping *mapping = &mappings->items[mappings->written++];
        struct mmap_record mmap = {.pid = mapping->pid,
                                   .tid = mapping->pid,
                                   .start = mapping->address,
                                   .length = mapping->image.mapped_size,
                                   .offset = mapping->image.code_offset,
                                   .build_id = mapping->image.build_id,
                                   .protection = PROT_READ | PROT_EXEC,
                                   .flags = MAP_PRIVATE,
                                   .path = mapping->path};
        encode_mmap_at(records, layout, &mmap, PERF_RECORD_MISC_USER, mapping->time);
        id_map_set(&mappings->mapped_pids, 0, mapping->pid, 0);
    }
}

static bool has_key(const struct id_map *map, u64 key)
{
    return id_map_find(map, 0, key) != NO_ID;
}

struct error *jit_mappings_judge(struct jit_mappings *mappings, const struct record *record,
                                 bool *is_replaced)
{
    *is_replaced = false;
    if (!mappings->count)
        return NULL;
    if (record->type == PERF_RECORD_COMM) {
        struct comm_record comm;
        TRY(record_decode_comm(record, &comm));
        if (comm.is_exec && has_key(&mappings->mapped_pids, comm.pid))
            id_map_remove(&mappings->mapped_pids, 0, comm.pid);
        return NULL;
    }
    struct mmap_record mmap;
    struct binary *binary;
    TRY(find_mapped_binary(mappings->binaries, record, &mmap, &binary));
    if (binary && binary->kind == BINARY_JIT)
        *is_replaced = has_key(&mappings->mapped_pids, mmap.pid);
    else if (binary)
        *is_replaced = has_key(&mappings->converted_dumps, binary->id);
    return NULL;
}
