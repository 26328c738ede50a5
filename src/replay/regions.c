#include "replay/regions.h"

#include "perfdata/write/encode.h"

enum { REGIONS_VERSION = 1 };

bool region_path_has(const char *path, const char *name)
{
    for (const char *part = path; part;) {
        const char *rest = text_after(part, name);
        if (rest && (!*rest || text_after(rest, REGION_SEPARATOR)))
            return true;
        part = strstr(part, REGION_SEPARATOR);
        part = part ? part + 1 : NULL;
    }
    return false;
}

void region_writer_add(struct region_writer *writer, u32 tid, u64 time, const char *path)
{
    put_u32(&writer->changes, tid);
    put_u32(&writer->changes, *path ? string_table_intern(&writer->paths, path) : NO_ID);
    put_u64(&writer->changes, time);
}

void region_writer_finish(const struct region_writer *writer, struct output *body)
{
    put_u32(body, REGIONS_VERSION);
    put_u32(body, (u32)writer->paths.count);
    FOR_EACH (path, &writer->paths)
        output_bytes(body, path->bytes, path->size + 1);
    output_in_pieces(body, writer->changes.bytes, writer->changes.size);
}

void region_writer_deinit(struct region_writer *writer)
{
    string_table_deinit(&writer->paths);
    output_deinit(&writer->changes);
    *writer = (struct region_writer){0};
}

static int compare_changes(const void *left, const void *right)
{
    const struct stored_change *a = left;
    const struct stored_change *b = right;
    if (a->tid != b->tid)
        return COMPARE(a->tid, b->tid);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->path, b->path);
}

struct error *region_index_init(struct region_index *index, struct span stored)
{
    *index = (struct region_index){0};
    struct cursor cursor = cursor_over(stored.bytes, stored.size, 0);
    u32 version = cursor_u32(&cursor);
    if (version != REGIONS_VERSION)
        return error_new(ERROR_UNSUPPORTED_FORMAT,
                         "its regions are of version %u, which needs a newer cohort", version);
    for (u32 count = cursor_u32(&cursor); count && !cursor.overrun; count--)
        text_list_add(&index->paths, cursor_text(&cursor));
    while (cursor_left(&cursor)) {
        struct stored_change change = {.tid = cursor_u32(&cursor)};
        change.path = cursor_u32(&cursor);
        change.time = cursor_u64(&cursor);
        if (change.path != NO_ID && change.path >= index->paths.count)
            return error_new(ERROR_DAMAGED, "its list of regions is damaged");
        vector_push(&index->changes, change);
    }
    vector_sort(&index->changes, compare_changes);
    return cursor_check(&cursor, "its list of regions");
}

void region_index_deinit(struct region_index *index)
{
    text_list_deinit(&index->paths);
    vector_deinit(&index->changes);
}

const char *region_index_find(const struct region_index *index, u32 tid, u64 time)
{
    struct stored_change wanted = {.tid = tid, .path = NO_ID, .time = time};
    size_t after = 0;
    for (size_t end = index->changes.count; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (compare_changes(&index->changes.items[middle], &wanted) <= 0)
            after = middle + 1;
        else
            end = middle;
    }
    const struct stored_change *last = after ? &index->changes.items[after - 1] : NULL;
    return last && last->tid == tid && last->path != NO_ID ? index->paths.items[last->path] : NULL;
}

bool region_index_has(const struct region_index *index, const char *name)
{
    FOR_EACH (path, &index->paths)
        if (region_path_has(*path, name))
            return true;
    return text_equal(name, OUTSIDE_REGIONS);
}
