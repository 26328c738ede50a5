#include "symbols/jit/map.h"

#include "base/containers/sort.h"
#include "base/text.h"

/* The start or the end of a line's addresses. */
struct border {
    u64 address;
    u64 line; /* that starts here; NO_ID for an end */
};

static bool parse_line(char *text, struct map_line *line)
{
    char *after_start;
    char *after_size;
    line->start = strtoull(text, &after_start, 16);
    line->end = line->start + strtoull(after_start, &after_size, 16);
    line->name = text_trim(after_size);
    bool has_numbers = after_start > text && after_size > after_start;
    bool has_name_after_space = line->name > after_size && *line->name;
    return has_numbers && has_name_after_space && line->end > line->start;
}

/* A heap of the lines that have begun, with the latest on top. No line may be in it twice. */
static void push_line(struct id_list *heap, u32 line)
{
    size_t place = heap->count;
    vector_push(heap, line);
    while (place > 0) {
        size_t parent = (place - 1) / 2;
        if (heap->items[parent] > line)
            break;
        heap->items[place] = heap->items[parent];
        place = parent;
    }
    heap->items[place] = line;
}

static void pop_line(struct id_list *heap)
{
    u32 last = heap->items[--heap->count];
    size_t place = 0;
    for (size_t child = 1; child < heap->count; child = 2 * place + 1) {
        if (child + 1 < heap->count && heap->items[child + 1] > heap->items[child])
            child++;
        if (heap->items[child] < last)
            break;
        heap->items[place] = heap->items[child];
        place = child;
    }
    heap->items[place] = last;
}

/* A piece that goes on from the last symbol, and is of the same line, makes that longer. */
static void add_piece(struct symbol_table *table, u64 start, u64 size, const char *name)
{
    struct symbol *last = table->count ? vector_last(table) : NULL;
    if (last && last->name == name && last->start + last->size == start) {
        u64 joined_size = last->size + MIN(size, UINT32_MAX);
        last->size = (u32)MIN(joined_size, UINT32_MAX);
    } else {
        symbol_table_add(table, start, size, name, BINDING_GLOBAL);
    }
}

/* Sweeps over the addresses. Those between two borders belong to the latest line that covers them. */
static void add_latest_lines(struct symbol_table *table, const struct map_line *lines, size_t line_count)
{
    AUTO_VECTOR(struct border) borders = {0};
    for (size_t i = 0; i < line_count; i++) {
        vector_push(&borders, (struct border){lines[i].start, i});
        vector_push(&borders, (struct border){lines[i].end, NO_ID});
    }
    vector_sort_by(&borders, address);

    SCOPED(id_list) begun = {0};
    for (size_t i = 0; i + 1 < borders.count; i++) {
        struct border border = borders.items[i];
        u64 size = borders.items[i + 1].address - border.address;
        if (border.line != NO_ID)
            push_line(&begun, (u32)border.line);
        while (begun.count && lines[begun.items[0]].end <= border.address)
            pop_line(&begun);
        if (begun.count && size)
            add_piece(table, border.address, size, lines[begun.items[0]].name);
    }
}

void jit_map_read_lines(char *text, struct map_lines *lines)
{
    for (char *rest = (char *)text_without_mark(text); rest;) {
        struct map_line line;
        if (parse_line(strsep(&rest, "\n"), &line))
            vector_push(lines, line);
    }
}

void jit_map_parse(struct span text, struct symbol_table *table)
{
    if (!text.size)
        return;
    AUTO_FREE struct map_lines lines = {0};
    jit_map_read_lines(arena_copy(&table->names, text.bytes, text.size), &lines);
    add_latest_lines(table, lines.items, lines.count);
}
