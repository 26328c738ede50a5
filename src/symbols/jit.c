#include "symbols/jit.h"

#include "base/containers/map.h"
#include "base/containers/sort.h"
#include "base/text.h"

struct map_line {
    u64 start, end;
    const char *name;
};

/* The start or the end of a line's addresses. */
struct border {
    u64 address;
    u64 line;
};

static bool parse_line(char *text, struct map_line *line)
{
    char *after_start, *name;
    line->start = strtoull(text, &after_start, 16);
    u64 size = strtoull(after_start, &name, 16);
    line->end = line->start + size;
    line->name = text_trim(name);
    return after_start > text && name > after_start && line->name > name && *line->name &&
           line->end > line->start;
}

/* A heap of the lines that have begun, with the latest on top. */
static void push_line(struct id_list *heap, u32 line)
{
    size_t place = heap->count;
    for (vector_push(heap, line); place && heap->items[(place - 1) / 2] < line; place = (place - 1) / 2)
        heap->items[place] = heap->items[(place - 1) / 2];
    heap->items[place] = line;
}

static void pop_line(struct id_list *heap)
{
    u32 last = heap->items[--heap->count];
    size_t place = 0;
    for (size_t child = 1; child < heap->count; place = child, child = 2 * child + 1) {
        child += child + 1 < heap->count && heap->items[child + 1] > heap->items[child];
        if (heap->items[child] < last)
            break;
        heap->items[place] = heap->items[child];
    }
    heap->items[place] = last;
}

void jit_map_parse(struct span text, struct symbol_table *table)
{
    AUTO_VECTOR(struct map_line) lines = {0};
    AUTO_VECTOR(struct border) borders = {0};
    char *rest =
        text.size ? (char *)text_without_mark(arena_copy(&table->names, text.bytes, text.size)) : NULL;
    for (struct map_line line; rest;) {
        if (!parse_line(strsep(&rest, "\n"), &line))
            continue;
        vector_push(&borders, (struct border){line.start, lines.count});
        vector_push(&borders, (struct border){line.end, NO_ID});
        vector_push(&lines, line);
    }
    vector_sort_by(&borders, address);

    SCOPED(id_list) begun = {0};
    for (size_t i = 0; i + 1 < borders.count; i++) {
        u64 start = borders.items[i].address, size = borders.items[i + 1].address - start;
        if (borders.items[i].line != NO_ID)
            push_line(&begun, (u32)borders.items[i].line);
        while (begun.count && lines.items[begun.items[0]].end <= start)
            pop_line(&begun);
        if (!begun.count || !size)
            continue;
        const char *name = lines.items[begun.items[0]].name;
        struct symbol *last = table->count ? vector_last(table) : NULL;
        if (last && last->name == name && last->start + last->size == start)
            last->size = (u32)MIN(last->size + MIN(size, UINT32_MAX), UINT32_MAX);
        else
            symbol_table_add(table, start, size, name, BINDING_GLOBAL);
    }
}

enum { DUMP_MAGIC = 0x4a695444, CODE_LOAD = 0, CODE_MOVE = 1, USES_CYCLE_COUNTER = 1, RECORD_HEAD_SIZE = 16 };

static void take_load(struct cursor *body, u32 kind, struct jit_load *load, struct id_map *loads_by_index,
                      const struct jit_loads *loads, struct symbol_table *table)
{
    cursor_take(body, 2 * sizeof(u32) + sizeof(u64) + (kind == CODE_MOVE ? sizeof(u64) : 0));
    load->address = cursor_u64(body);
    load->size = cursor_u64(body);
    u64 index = cursor_u64(body);
    if (kind == CODE_MOVE) {
        u32 original = id_map_find(loads_by_index, 0, index);
        load->offset = original == NO_ID ? 0 : loads->items[original].offset;
        load->size = original == NO_ID || body->overrun ? 0 : loads->items[original].size;
        return;
    }
    const char *name = cursor_text(body);
    load->offset = cursor_offset(body);
    load->size = cursor_take(body, load->size) && !body->overrun ? load->size : 0;
    if (load->size) {
        symbol_table_add(table, load->offset, load->size, name, BINDING_GLOBAL);
        id_map_set(loads_by_index, 0, index, (u32)loads->count);
    }
}

struct error *jit_dump_parse(struct span dump, struct symbol_table *table, struct jit_loads *loads)
{
    struct cursor cursor = cursor_over(dump.bytes, dump.size, 0), header = cursor;
    if (cursor_u32(&header) != DUMP_MAGIC)
        return error_new(ERROR_UNSUPPORTED_FORMAT, "it is not a little-endian jitdump");
    cursor_u32(&header);
    cursor_take(&cursor, cursor_u32(&header));
    cursor_take(&header, 3 * sizeof(u32) + sizeof(u64));
    bool has_times = !(cursor_u64(&header) & USES_CYCLE_COUNTER);

    SCOPED(id_map) loads_by_index = {0};
    while (cursor_left(&cursor)) {
        u32 kind = cursor_u32(&cursor), size = cursor_u32(&cursor);
        struct jit_load load = {.time = cursor_u64(&cursor) * has_times};
        struct cursor body = cursor_split(&cursor, (u64)size - RECORD_HEAD_SIZE);
        if (kind == CODE_LOAD || kind == CODE_MOVE)
            take_load(&body, kind, &load, &loads_by_index, loads, table);
        if (load.size)
            vector_push(loads, load);
    }
    vector_sort_by(loads, time);
    return NULL;
}

bool jit_is_dump_path(const char *path)
{
    const char *number = text_after(text_base_name(path), "jit-");
    return number && text_after(number + strspn(number, "0123456789"), ".dump");
}
