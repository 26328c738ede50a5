#include "views/peek.h"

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
    u32 stack;
    u32 member;
    struct stack_path path;
    struct id_list rows;       /* of each node of the path; NO_ID for the marker of a cut */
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
    stack_path_deinit(&gatherer->path);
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
        struct section section = {.function = table_empty_row(table, row->id, row->frame, gatherer->storage)};
        id_map_set(&gatherer->section_of_row, 0, row->id, (u32)gatherer->sections.count);
        vector_push(&gatherer->sections, section);
    }
}

/* Adding a stack. */

static u32 frame_at(const struct gatherer *gatherer, size_t depth)
{
    return gatherer->table->stacks->tree.items[gatherer->path.items[depth]].item;
}

/* False if the row has this stack already. */
static bool count_once(struct gatherer *gatherer, struct row *row, bool is_own)
{
    u64 identity = (uintptr_t)row->children;
    if (id_map_find(&gatherer->last_stacks, 0, identity) == gatherer->stack)
        return false;
    id_map_set(&gatherer->last_stacks, 0, identity, gatherer->stack);
    const struct weighted_stack *stack = &gatherer->table->stacks->items[gatherer->stack];
    table_add_stack(gatherer->table, row, gatherer->member, stack, is_own);
    return true;
}

/* The row for the call between a section's function and the frame at some depth. */
static struct row *call_row(struct gatherer *gatherer, struct section *section, enum row_role role,
                            size_t depth)
{
    struct call_rows *calls = role == ROLE_CALLER ? &section->callers : &section->callees;
    u32 other = gatherer->rows.items[depth];
    u32 place = id_map_intern(&section->call_places, role, other, (u32)calls->count);
    if (place == calls->count)
        vector_push(calls,
                    table_empty_row(gatherer->table, other, frame_at(gatherer, depth), gatherer->storage));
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
    u32 context = table->stacks->items[gatherer->stack].context;
    rows->count = stack_path_move(&gatherer->path, table->stacks, gatherer->stack);
    while (rows->count < gatherer->path.count)
        vector_push(rows, table_row_of_frame(table, context, frame_at(gatherer, rows->count)));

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
    for (size_t i = 0; i < selection_count(&table->own.stacks, table->stacks->count); i++) {
        gatherer.stack = selection_at(&table->own.stacks, i);
        gatherer.member = table_member_of_stack(table, &table->stacks->items[gatherer.stack]);
        if (gatherer.member != NO_ID)
            add_stack(&gatherer);
    }
    for (u32 i = 0; i < gatherer.sections.count; i++)
        list_section(&peek->outline, table, &gatherer.sections.items[i], i);
}

void peek_deinit(struct peek *peek)
{
    outline_deinit(&peek->outline);
    arena_deinit(&peek->storage);
}
