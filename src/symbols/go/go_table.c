#include "symbols/go/go_table.h"

#include "base/text.h"

enum {
    NO_VALUE = -1,
    INLINE_INDEX_PROGRAM = 2, /* among a function's further programs */
    INLINE_TREE_DATA = 3,     /* among its further data */
    DEEPEST_INLINING = 256,
    IS_TOP_FRAME = 1,
    WRITES_SP = 2,
};

static struct cursor cursor_into(struct span span, u64 offset)
{
    struct cursor cursor = cursor_over(span.bytes, span.size, 0);
    cursor_take(&cursor, offset);
    return cursor;
}

static struct span rest_of(struct span span, u64 offset)
{
    struct cursor cursor = cursor_into(span, offset);
    return cursor_span(&cursor, cursor_left(&cursor));
}

static const char *text_in(struct span span, u64 offset)
{
    struct cursor cursor = cursor_into(span, offset);
    const char *text = cursor_text(&cursor);
    return *text ? text : NULL;
}

static u64 take_pointer(const struct go_table *table, struct cursor *cursor)
{
    return table->pointer_size == sizeof(u64) ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* Go 1.18 put offsets of 32 bits in the place of pointers. */
static size_t field_size(const struct go_table *table)
{
    return table->layout >= GO_1_18 ? sizeof(u32) : table->pointer_size;
}

static u64 take_field(const struct go_table *table, struct cursor *cursor)
{
    return field_size(table) == sizeof(u64) ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* The header. */

static enum go_layout layout_of(u32 magic)
{
    static const u32 magics[] = {
        [GO_1_2] = 0xfffffffb, [GO_1_16] = 0xfffffffa, [GO_1_18] = 0xfffffff0, [GO_1_20] = 0xfffffff1};
    for (enum go_layout layout = GO_1_2; layout <= GO_1_20; layout++)
        if (magics[layout] == magic)
            return layout;
    return GO_NO_TABLE;
}

/* Two fields for each function, and the end of the last. */
static struct span take_index(const struct go_table *table, struct cursor *cursor)
{
    return cursor_span(cursor, (2 * (u64)table->function_count + 1) * field_size(table));
}

/* In the first layout every offset counts from the start of the whole table. */
static void find_parts_of_first_layout(struct go_table *table, struct cursor *header, struct span whole)
{
    table->index = take_index(table, header);
    table->unit_files = rest_of(whole, cursor_u32(header));
    table->records = whole;
    table->names = whole;
    table->paths = whole;
    table->programs = whole;
}

static void find_parts(struct go_table *table, struct cursor *header, struct span whole)
{
    take_pointer(table, header); /* the number of files */
    if (table->layout >= GO_1_18)
        table->text_start = take_pointer(table, header);
    table->names = rest_of(whole, take_pointer(table, header));
    table->unit_files = rest_of(whole, take_pointer(table, header));
    table->paths = rest_of(whole, take_pointer(table, header));
    table->programs = rest_of(whole, take_pointer(table, header));
    table->records = rest_of(whole, take_pointer(table, header));
    struct cursor records = cursor_into(table->records, 0);
    table->index = take_index(table, &records);
    table->has_inlined_calls = table->layout == GO_1_16;
}

bool go_table_init(struct go_table *table, const struct elf_file *file, u64 address)
{
    struct cursor header = elf_file_cursor_at(file, address);
    struct span whole = {header.next, cursor_left(&header)};
    *table = (struct go_table){.file = file, .layout = layout_of(cursor_u32(&header))};
    bool has_padding = cursor_u16(&header) == 0;
    table->instruction_size = cursor_u8(&header);
    table->pointer_size = cursor_u8(&header);
    u64 count = take_pointer(table, &header);
    bool is_plausible = has_padding && table->instruction_size && count && count <= UINT32_MAX &&
                        table->pointer_size == (elf_file_is_64_bit(file) ? sizeof(u64) : sizeof(u32));
    table->function_count = count;
    if (is_plausible && table->layout == GO_1_2)
        find_parts_of_first_layout(table, &header, whole);
    else if (is_plausible && table->layout != GO_NO_TABLE)
        find_parts(table, &header, whole);
    if (!table->index.size)
        *table = (struct go_table){0};
    return table->function_count > 0;
}

/* Functions. */

struct go_function {
    u64 start;
    u64 end;
    u32 name;
    u32 frame_program; /* this and the next two are offsets in `programs`, or 0 */
    u32 file_program;
    u32 line_program;
    u32 first_file; /* of its unit, in `unit_files` */
    u8 flags;
    u32 program_count;
    u8 data_count;
    struct cursor further; /* so many offsets of programs, and then so many places of data */
};

static u64 start_at(const struct go_table *table, size_t index)
{
    struct cursor entry = cursor_into(table->index, 2 * index * field_size(table));
    return table->text_start + take_field(table, &entry);
}

static struct go_function function_at(const struct go_table *table, size_t index)
{
    struct go_function function = {.start = start_at(table, index), .end = start_at(table, index + 1)};
    struct cursor entry = cursor_into(table->index, (2 * index + 1) * field_size(table));
    struct cursor record = cursor_into(table->records, take_field(table, &entry));
    take_field(table, &record); /* its start again */
    function.name = cursor_u32(&record);
    cursor_take(&record, 2 * sizeof(u32)); /* the size of its arguments, and where deferred calls return */
    function.frame_program = cursor_u32(&record);
    function.file_program = cursor_u32(&record);
    function.line_program = cursor_u32(&record);
    function.program_count = cursor_u32(&record);
    if (table->layout == GO_1_2)
        return function;
    function.first_file = cursor_u32(&record);
    if (table->layout >= GO_1_20)
        cursor_u32(&record); /* its first line */
    cursor_u8(&record);      /* an id, which changes with each release */
    function.flags = cursor_u8(&record);
    cursor_u8(&record);
    function.data_count = cursor_u8(&record);
    function.further = record;
    return function;
}

static bool find_function(const struct go_table *table, u64 address, struct go_function *function)
{
    size_t low = 0;
    size_t high = table->function_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (start_at(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return false;
    *function = function_at(table, low - 1);
    return address < function->end;
}

/* A program is pairs of a change of the value, with its sign in the lowest bit, and the number of
 * instructions for which the value then holds. */
static i32 value_at(const struct go_table *table, const struct go_function *function, u32 program,
                    u64 address)
{
    if (!program)
        return NO_VALUE;
    struct cursor cursor = cursor_into(table->programs, program);
    u32 value = (u32)NO_VALUE;
    u64 end = function->start;
    for (bool is_first = true; !cursor.overrun; is_first = false) {
        u32 change = (u32)cursor_uleb(&cursor);
        if (!change && !is_first)
            break;
        value += change % 2 ? ~(change / 2) : change / 2;
        end += cursor_uleb(&cursor) * table->instruction_size;
        if (address < end)
            return (i32)value;
    }
    return NO_VALUE;
}

void go_table_add_symbols(const struct go_table *table, struct symbol_table *symbols)
{
    vector_reserve(symbols, symbols->count + table->function_count);
    for (size_t i = 0; i < table->function_count; i++) {
        struct go_function function = function_at(table, i);
        const char *name = text_in(table->names, function.name);
        if (name && function.start < function.end)
            symbol_table_add(symbols, function.start, function.end - function.start, name, BINDING_GLOBAL);
    }
}

/* Lines and inlined calls. */

static struct source_call line_at(const struct go_table *table, const struct go_function *function,
                                  u64 address)
{
    i32 file = value_at(table, function, function->file_program, address);
    i32 line = value_at(table, function, function->line_program, address);
    if (file < 0 || line < 0)
        return (struct source_call){0};
    struct cursor place =
        cursor_into(table->unit_files, ((u64)function->first_file + (u64)file) * sizeof(u32));
    u32 path = cursor_u32(&place);
    return (struct source_call){.file = place.overrun ? NULL : text_in(table->paths, path),
                                .line = (u32)line};
}

/* The number of the innermost inlined call, or NO_VALUE. */
static i32 inlined_call_at(const struct go_table *table, const struct go_function *function, u64 address)
{
    if (function->program_count <= INLINE_INDEX_PROGRAM)
        return NO_VALUE;
    struct cursor programs = function->further;
    cursor_take_array(&programs, INLINE_INDEX_PROGRAM, sizeof(u32));
    return value_at(table, function, cursor_u32(&programs), address);
}

/* Its address, or 0. */
static u64 inline_tree_of(const struct go_table *table, const struct go_function *function)
{
    if (function->data_count <= INLINE_TREE_DATA)
        return 0;
    struct cursor data = function->further;
    cursor_take_array(&data, function->program_count, sizeof(u32));
    cursor_take(&data, padding_to(cursor_offset(&data), field_size(table)));
    cursor_take_array(&data, INLINE_TREE_DATA, field_size(table));
    u64 place = take_field(table, &data);
    return data.overrun || place == UINT32_MAX ? 0 : table->data_start + place;
}

struct go_call {
    const char *name; /* NULL if the entry makes no sense */
    u64 site;         /* an address whose line is that of the call */
};

static bool starts_name(const struct go_table *table, u32 offset)
{
    struct cursor before = cursor_into(table->names, offset ? offset - 1 : 0);
    return !offset || cursor_u8(&before) == '\0';
}

static struct go_call call_in_tree(const struct go_table *table, const struct go_function *function, u64 tree,
                                   u32 number)
{
    static const struct {
        u8 size;
        u8 before_name;
    } old_entry = {20, 12}, new_entry = {16, 4};
    bool is_new = table->layout >= GO_1_20;
    struct cursor entry = elf_file_cursor_at(table->file, tree);
    cursor_take_array(&entry, number, is_new ? new_entry.size : old_entry.size);
    cursor_take(&entry, is_new ? new_entry.before_name : old_entry.before_name);
    u32 name = cursor_u32(&entry);
    u64 site = function->start + cursor_u32(&entry);
    if (entry.overrun || site >= function->end || !starts_name(table, name))
        return (struct go_call){0};
    return (struct go_call){text_in(table->names, name), site};
}

/* The first call of a function's tree is made by that function itself. */
static bool has_sound_tree(const struct go_table *table, const struct go_function *function, u64 tree)
{
    struct go_call first = call_in_tree(table, function, tree, 0);
    return first.name && inlined_call_at(table, function, first.site) == NO_VALUE;
}

bool go_table_try_data_start(struct go_table *table, u64 address)
{
    enum { ENOUGH_TREES = 32 };
    struct go_table tried = *table;
    tried.data_start = address;
    size_t sound_trees = 0;
    u64 sum_of_distances = 0; /* zeros would pass every other test */
    for (size_t i = 0; i < table->function_count && sound_trees < ENOUGH_TREES; i++) {
        struct go_function function = function_at(&tried, i);
        u64 tree = inline_tree_of(&tried, &function);
        if (!tree)
            continue;
        if (!has_sound_tree(&tried, &function, tree))
            return false;
        sound_trees++;
        sum_of_distances += call_in_tree(&tried, &function, tree, 0).site - function.start;
    }
    tried.has_inlined_calls = sum_of_distances > 0;
    if (tried.has_inlined_calls)
        *table = tried;
    return tried.has_inlined_calls;
}

void go_table_find_calls(const struct go_table *table, u64 address, bool with_inlines, bool with_lines,
                         struct source_calls *calls)
{
    calls->count = 0;
    struct go_function function;
    if (!find_function(table, address, &function) || !function.line_program)
        return;
    u64 tree = with_inlines && table->has_inlined_calls ? inline_tree_of(table, &function) : 0;
    for (;;) {
        struct source_call here = with_lines ? line_at(table, &function, address) : (struct source_call){0};
        i32 number = tree ? inlined_call_at(table, &function, address) : NO_VALUE;
        bool is_inlined = number >= 0 && calls->count < DEEPEST_INLINING;
        struct go_call call =
            is_inlined ? call_in_tree(table, &function, tree, (u32)number) : (struct go_call){0};
        here.name = call.name;
        vector_push(calls, here);
        if (!call.name)
            return;
        address = call.site;
    }
}

/* Frames. */

/* The flags came with Go 1.17, so the names stand beside them. The scheduler and the growing of a stack do
 * not return to the goroutine that they have left. cgocallback lays out its frame as if it had been called.
 */
static enum go_role role_of(const struct go_table *table, const struct go_function *function)
{
    static const struct {
        const char *name;
        enum go_role role;
    } known[] = {
        {"runtime.goexit", GO_OUTERMOST},      {"runtime.mstart", GO_OUTERMOST},
        {"runtime.rt0_go", GO_OUTERMOST},      {"runtime.mcall", GO_OUTERMOST},
        {"runtime.morestack", GO_OUTERMOST},   {"runtime.sigtramp", GO_OUTERMOST},
        {"runtime.systemstack", GO_SWITCHING}, {"runtime.asmcgocall", GO_SWITCHING},
        {"runtime.nanotime1", GO_SWITCHING},   {"runtime.walltime1", GO_SWITCHING},
        {"runtime.asyncPreempt", GO_INJECTED}, {"runtime.sigpanic", GO_INJECTED},
        {"runtime.cgocallback", GO_ORDINARY},  {"runtime.systemstack_switch", GO_STAND_IN},
        {"runtime.clone", GO_OUTERMOST},
    };
    const char *name = text_in(table->names, function->name);
    for (size_t i = 0; name && i < COUNT_OF(known); i++)
        if (text_equal(name, known[i].name))
            return known[i].role;
    if (function->flags & IS_TOP_FRAME)
        return GO_OUTERMOST;
    return function->flags & WRITES_SP ? GO_SWITCHING : GO_ORDINARY;
}

struct go_frame go_table_frame_at(const struct go_table *table, u64 address)
{
    struct go_function function;
    if (!find_function(table, address, &function))
        return (struct go_frame){.role = GO_NOT_KNOWN};
    i32 size = value_at(table, &function, function.frame_program, address);
    if (size < 0)
        return (struct go_frame){.role = GO_NOT_KNOWN};
    return (struct go_frame){role_of(table, &function), (u32)size};
}
