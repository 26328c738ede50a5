#include "views/table/peek.h"

#include "views/table/order.h"

/* The rows of a function's callers, or of its callees. */
struct call_rows {
    VECTOR_OF(struct row);
};

struct section {
    struct row function;
    struct call_rows callers;
    struct call_rows callees;
    struct id_map call_places; /* by the role and the id of the other row */
    bool is_recursive;
};

struct gatherer {
    struct table *table;
    struct arena *storage;
    VECTOR(struct section) sections;
    struct id_map section_of_row;

    /* The stack that is being added. */
    struct stack_cursor cursor;
    struct recent_row *recent;
    struct id_list rows;       /* of each of its frames; NO_ID for the marker of a cut */
    struct id_map last_stacks; /* that each row of the peek has counted, by the address of its weights */
};

static void gatherer_deinit(struct gatherer *gatherer)
{
    FOR_EACH (section, &gatherer->sections) {
        vector_deinit(&section->callers);
        vector_deinit(&section->callees);
        id_map_deinit(&section->call_places);
    }
    vector_deinit(&gatherer->sections);
    id_map_deinit(&gatherer->section_of_row);
    free(gatherer->recent);
    id_list_deinit(&gatherer->rows);
    id_map_deinit(&gatherer->last_stacks);
}

static void start_sections(struct gatherer *gatherer, const struct id_list *functions)
{
    const struct table *table = gatherer->table;
    SCOPED(id_map) wanted = {0};
    FOR_EACH (function, functions)
        id_map_set(&wanted, 0, *function, 0);
    u32 key = sort_key_list_find(&table->settings->keys, dimension_of(DIMENSION_SYMBOL));
    FOR_EACH (row, &table->rows) {
        if (id_map_find(&wanted, 0, row->values[key]) == NO_ID)
            continue;
        struct section section = {.function = table_empty_row(table, row, gatherer->storage)};
        id_map_set(&gatherer->section_of_row, 0, row->id, (u32)gatherer->sections.count);
        vector_push(&gatherer->sections, section);
    }
}

/* Adding a stack. */

static u32 frame_at(const struct gatherer *gatherer, size_t depth)
{
    return gatherer->cursor.stack->frames[depth];
}

/* False if the row has this stack already. */
static bool count_once(struct gatherer *gatherer, struct row *row, bool is_own)
{
    u64 identity = (uintptr_t)row->children;
    if (id_map_find(&gatherer->last_stacks, 0, identity) == gatherer->cursor.id)
        return false;
    id_map_set(&gatherer->last_stacks, 0, identity, gatherer->cursor.id);
    table_add_stack(gatherer->table, row, gatherer->cursor.member, gatherer->cursor.stack, is_own);
    return true;
}

/* The row for the call between a section's function and the frame at some depth. */
static struct row *call_row(struct gatherer *gatherer, struct section *section, enum row_role role,
                            size_t depth)
{
    struct call_rows *calls = role == ROLE_CALLER ? &section->callers : &section->callees;
    u32 other = gatherer->rows.items[depth];
    u32 place = id_map_intern(&section->call_places, role, other, (u32)calls->count);
    if (place == calls->count) {
        u64 values[DIMENSION_LIMIT];
        struct subject subject = {gatherer->cursor.stack->context, frame_at(gatherer, depth), NO_ID};
        table_values_of(gatherer->table, subject, values);
        struct row model = {.values = values, .id = other, .frame = subject.frame};
        vector_push(calls, table_empty_row(gatherer->table, &model, gatherer->storage));
    }
    return &calls->items[place];
}

static bool is_other_row(u32 row, u32 own)
{
    return row != NO_ID && row != own;
}

/* Adds the function at some depth of the stack, and the calls to it and from it. From `own_depth` on, every
 * frame is of the row that the stack ends in. */
static void add_frame(struct gatherer *gatherer, struct section *section, size_t depth, size_t own_depth)
{
    const u32 *rows = gatherer->rows.items;
    if (!count_once(gatherer, &section->function, depth >= own_depth))
        section->is_recursive = true;
    if (depth > 0 && is_other_row(rows[depth - 1], rows[depth]))
        count_once(gatherer, call_row(gatherer, section, ROLE_CALLER, depth - 1), depth == own_depth);
    if (depth + 1 < gatherer->rows.count && is_other_row(rows[depth + 1], rows[depth]))
        count_once(gatherer, call_row(gatherer, section, ROLE_CALLEE, depth + 1), depth + 1 == own_depth);
}

/* Innermost first, since only the last of the repeats of a call can have the samples as its own. */
static void add_stack(struct gatherer *gatherer)
{
    struct table *table = gatherer->table;
    struct id_list *rows = &gatherer->rows;
    u32 context = gatherer->cursor.stack->context;
    rows->count = gatherer->cursor.kept;
    while (rows->count < gatherer->cursor.stack->depth)
        vector_push(rows,
                    table_row_of_frame(table, gatherer->recent, context, frame_at(gatherer, rows->count)));

    size_t own_depth = rows->count;
    while (own_depth > 0 && rows->items[own_depth - 1] == *vector_last(rows))
        own_depth--;
    for (size_t depth = rows->count; depth--;) {
        u32 section = id_map_find(&gatherer->section_of_row, 0, rows->items[depth]);
        if (section != NO_ID)
            add_frame(gatherer, &gatherer->sections.items[section], depth, own_depth);
    }
}

/* The outline. */

static void list_calls(struct outline *outline, const struct table *table, struct call_rows *calls,
                       struct row_place place)
{
    FOR_EACH (row, calls)
        table_estimate_row(table, row);
    table_sort_rows(table, calls->items, calls->count);
    FOR_EACH (row, calls)
        outline_add(outline, row, place);
}

static void list_section(struct outline *outline, const struct table *table, struct section *section,
                         u32 number)
{
    struct row_place place = row_place_in(table);
    place.section = number;
    place.whole = section->function.children;

    place.role = ROLE_CALLER;
    list_calls(outline, table, &section->callers, place);

    struct row_place own_place = place;
    own_place.role = ROLE_FUNCTION;
    own_place.is_recursive = section->is_recursive;
    table_estimate_row(table, &section->function);
    outline_add(outline, &section->function, own_place);

    place.role = ROLE_CALLEE;
    list_calls(outline, table, &section->callees, place);
}

void peek_init(struct peek *peek, struct table *table, const struct id_list *functions)
{
    *peek = (struct peek){0};
    SCOPED(gatherer) gatherer = {.table = table, .storage = &peek->storage};
    start_sections(&gatherer, functions);
    gatherer.recent = NEW_ARRAY(struct recent_row, RECENT_ROW_COUNT);
    gatherer.cursor = table_stacks_in(table, 0, table_stack_count(table));
    while (stack_cursor_next(&gatherer.cursor))
        add_stack(&gatherer);
    for (u32 i = 0; i < gatherer.sections.count; i++)
        list_section(&peek->outline, table, &gatherer.sections.items[i], i);
}

void peek_deinit(struct peek *peek)
{
    outline_deinit(&peek->outline);
    arena_deinit(&peek->storage);
}
