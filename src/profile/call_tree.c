#include "profile/call_tree.h"

/* Neighbouring traces that have the same frames from the root down to the one that is to be taken next. */
struct walk {
    u32 first, end;
    u32 level;
    u32 member : 31, goes_up : 1;
};

static void add_weight(struct call_node *node, const struct table *table, const struct walk *walk)
{
    const struct weight *sums = table->traces->sums;
    weight_add(&node->weights[walk->member],
               (struct weight){sums[walk->end].samples - sums[walk->first].samples,
                               sums[walk->end].period - sums[walk->first].period});
}

static void start_walk(struct call_node *top, const struct trace *trace, u32 id, u32 member, u32 level,
                       enum tree_direction direction)
{
    struct walk *last = top->walks.count ? vector_last(&top->walks) : NULL;
    weight_add(&top->weights[member], trace->weight);
    if (last && last->end == id && last->level == level && trace->shared > level)
        last->end++;
    else
        vector_push(&top->walks,
                    (struct walk){id, id + 1, level, member & INT32_MAX, direction == TOWARDS_CALLERS});
}

struct wanted_row {
    struct call_node *top;
    u32 last_trace; /* plus one */
};

void call_trees_init(struct call_node *tops, struct table *table, const struct row *rows, size_t count,
                     enum tree_direction direction)
{
    size_t known = table->row_values.count;
    AUTO_FREE struct wanted_row *wanted = NEW_ARRAY(struct wanted_row, known);
    for (size_t i = 0; i < count; i++) {
        tops[i] =
            (struct call_node){.function = NO_ID, .weights = NEW_ARRAY(struct weight, table->events.count)};
        wanted[rows[i].id].top = &tops[i];
    }
    bool has_children = table->settings->with_children;
    SCOPED(id_list) path = {0}; /* the row of each frame of the trace at hand, as far as is known */
    for (u32 id = 0; id < table->traces->count; id++) {
        const struct trace *trace = &table->traces->items[id];
        u32 member = table_member_of(table, trace);
        path.count = MIN(path.count, trace->shared);
        if (member == NO_ID)
            continue;
        while (has_children && path.count < trace->depth)
            vector_push(&path, table_row_of_frame(table, trace->context,
                                                  trace_frame(table->traces, trace, (u32)path.count)));
        struct wanted_row *own = &wanted[table_row_of_frame(table, trace->context, trace->own)];
        if (own->top && (direction != TOWARDS_CALLEES || !has_children)) {
            start_walk(own->top, trace, id, member, direction == FROM_THE_ROOT ? 0 : trace->depth - 1,
                       direction);
            own->last_trace = id + 1;
        }
        /* With recursion the way starts where it is longest. */
        for (u32 i = 0; i < path.count; i++) {
            u32 level = direction == TOWARDS_CALLERS ? trace->depth - 1 - i : i;
            u32 row = path.items[level];
            if (row >= known || !wanted[row].top || wanted[row].last_trace == id + 1)
                continue;
            wanted[row].last_trace = id + 1;
            start_walk(wanted[row].top, trace, id, member, level, direction);
        }
    }
}

void call_node_deinit(struct call_node *node)
{
    FOR_EACH (child, &node->children)
        call_node_deinit(child);
    vector_deinit(&node->children);
    vector_deinit(&node->walks);
    free(TAKE(node->weights));
}

static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct call_node *a = left, *b = right;
    u32 member = ((const struct table *)context)->ordering.member;
    int order = COMPARE(b->weights[member].period, a->weights[member].period);
    return order ? order : COMPARE(a->function, b->function);
}

/* Going down, the traces part where they stop sharing their frames. Only the first of them can end here. */
static void go_on(struct call_node *child, const struct traces *traces, struct walk walk)
{
    if (walk.goes_up) {
        if (walk.level--)
            vector_push(&child->walks, walk);
        return;
    }
    walk.level++;
    for (u32 first = walk.first + (traces->items[walk.first].depth == walk.level), end; first < walk.end;
         first = end) {
        for (end = first + 1; end < walk.end && traces->shared[end] > walk.level;)
            end++;
        vector_push(&child->walks, (struct walk){first, end, walk.level, walk.member, false});
    }
}

void call_node_expand(struct call_node *node, struct table *table)
{
    const struct traces *traces = table->traces;
    SCOPED(id_map) child_of = {0};
    FOR_EACH (walk, &node->walks) {
        u32 function =
            table->profile->places.frames.items[trace_frame(traces, &traces->items[walk->first], walk->level)]
                .function;
        u32 child = id_map_intern(&child_of, 0, function, (u32)node->children.count);
        if (child == node->children.count)
            vector_push(&node->children,
                        (struct call_node){.function = function,
                                           .weights = NEW_ARRAY(struct weight, table->events.count)});
        add_weight(&node->children.items[child], table, walk);
        go_on(&node->children.items[child], traces, *walk);
    }
    vector_deinit(&node->walks);
    vector_sort_with(&node->children, compare_nodes, table);
}
