#include "symbols/jit.h"

#include "base/containers/map.h"
#include "base/containers/sort.h"
#include "base/text.h"

struct map_line {
    u64 start;
    u64 end;
    const char *name;
};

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

void jit_map_parse(struct span text, struct symbol_table *table)
{
    if (!text.size)
        return;
    AUTO_VECTOR(struct map_line) lines = {0};
    char *rest = (char *)text_without_mark(arena_copy(&table->names, text.bytes, text.size));
    while (rest) {
        struct map_line line;
        if (parse_line(strsep(&rest, "\n"), &line))
            vector_push(&lines, line);
    }
    add_latest_lines(table, lines.items, lines.count);
}

/* The layout is that of the kernel's jitdump specification. */
enum { DUMP_MAGIC = 0x4a695444, USES_CYCLE_COUNTER = 1 };
enum { CODE_LOAD = 0, CODE_MOVE = 1, RECORD_HEAD_SIZE = 16 };

struct dump_reader {
    struct symbol_table *table;
    struct jit_loads *loads;
    struct id_map load_of_index; /* by the number that the compiler gave the code */
};

static void dump_reader_deinit(struct dump_reader *reader)
{
    id_map_deinit(&reader->load_of_index);
}

static void skip_task_and_mapping(struct cursor *body)
{
    cursor_u32(body); /* pid */
    cursor_u32(body); /* tid */
    cursor_u64(body); /* vma */
}

static void take_load(struct dump_reader *reader, struct cursor *body, u64 time)
{
    skip_task_and_mapping(body);
    struct jit_load load = {.time = time, .address = cursor_u64(body)};
    load.size = cursor_u64(body);
    u64 index = cursor_u64(body);
    const char *name = cursor_text(body);
    load.offset = cursor_offset(body);
    cursor_take(body, load.size);
    if (body->overrun || !load.size)
        return;
    symbol_table_add(reader->table, load.offset, load.size, name, BINDING_GLOBAL);
    id_map_set(&reader->load_of_index, 0, index, (u32)reader->loads->count);
    vector_push(reader->loads, load);
}

static void take_move(struct dump_reader *reader, struct cursor *body, u64 time)
{
    skip_task_and_mapping(body);
    cursor_u64(body); /* the old address */
    u64 address = cursor_u64(body);
    cursor_u64(body); /* the size, which stays as it was */
    u64 index = cursor_u64(body);
    u32 original = id_map_find(&reader->load_of_index, 0, index);
    if (body->overrun || original == NO_ID)
        return;
    struct jit_load moved = reader->loads->items[original];
    moved.time = time;
    moved.address = address;
    vector_push(reader->loads, moved);
}

/* Leaves the cursor at the first record. */
static struct error *take_dump_header(struct cursor *cursor, bool *has_times)
{
    struct cursor header = *cursor;
    if (cursor_u32(&header) != DUMP_MAGIC)
        return error_new(ERROR_UNSUPPORTED_FORMAT, "it is not a little-endian jitdump");
    cursor_u32(&header); /* the version */
    u32 size = cursor_u32(&header);
    cursor_take(&header, 3 * sizeof(u32)); /* the machine, padding and the pid */
    cursor_u64(&header);                   /* when it was begun */
    u64 flags = cursor_u64(&header);
    *has_times = !(flags & USES_CYCLE_COUNTER);
    cursor_take(cursor, size);
    return NULL;
}

struct error *jit_dump_parse(struct span dump, struct symbol_table *table, struct jit_loads *loads)
{
    struct cursor cursor = cursor_over(dump.bytes, dump.size, 0);
    bool has_times = false;
    TRY(take_dump_header(&cursor, &has_times));
    SCOPED(dump_reader) reader = {.table = table, .loads = loads};
    while (cursor_left(&cursor)) {
        u32 kind = cursor_u32(&cursor);
        u64 size = cursor_u32(&cursor);
        u64 stated_time = cursor_u64(&cursor);
        u64 time = has_times ? stated_time : 0;
        struct cursor body = cursor_split(&cursor, size - RECORD_HEAD_SIZE);
        if (kind == CODE_LOAD)
            take_load(&reader, &body, time);
        else if (kind == CODE_MOVE)
            take_move(&reader, &body, time);
    }
    vector_sort_by(loads, time);
    return NULL;
}

bool jit_is_dump_path(const char *path)
{
    const char *number = text_after(text_base_name(path), "jit-");
    return number && text_after(number + strspn(number, "0123456789"), ".dump");
}
