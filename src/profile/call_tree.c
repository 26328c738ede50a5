#include "profile/call_tree.h"

/* What is left of one trace's frames, to be taken one way or the other. */
struct walk {
    u32 trace;
    u32 next;
    i32 left; /* negative when going towards the innermost */
    u32 member;
};

static void add_walk(struct call_node *node, const struct table *table, struct walk walk)
{
    weight_add(&node->weights[walk.member], table->traces->items[walk.trace].weight);
    if (walk.left)
        vector_push(&node->walks, walk);
}

static struct walk walk_from(const struct trace *trace, u32 id, u32 member, u32 place, enum tree_direction direction)
{
    return (struct walk){id, trace->first + place, direction == TOWARDS_CALLERS ? (i32)(trace->depth - place) : -(i32)place - 1, member};
}

struct wanted_row {
    struct call_node *top;
    u32 last_trace; /* plus one */
};

void call_trees_init(struct call_node *tops, struct table *table, const struct row *rows, size_t count, enum tree_direction direction)
{
    size_t known = table->row_values.count;
    AUTO_FREE struct wanted_row *wanted = NEW_ARRAY(struct wanted_row, known);
    for (size_t i = 0; i < count; i++) {
        tops[i] = (struct call_node){.function = NO_ID, .weights = NEW_ARRAY(struct weight, table->events.count)};
        wanted[rows[i].id].top = &tops[i];
    }
    bool has_children = table->settings->with_children;
    for (u32 id = 0; id < table->traces->count; id++) {
        const struct trace *trace = &table->traces->items[id];
        u32 member = table_member_of(table, trace);
        if (member == NO_ID)
            continue;
        struct wanted_row *own = &wanted[table_row_of_frame(table, trace->context, trace->own)];
        if (own->top && (direction != TOWARDS_CALLEES || !has_children)) {
            add_walk(own->top, table, walk_from(trace, id, member, direction == FROM_THE_ROOT ? trace->depth - 1 : 0, direction));
            own->last_trace = id + 1;
        }
        /* With recursion the way starts where it is longest. */
        for (u32 i = 0; i < trace->depth && has_children; i++) {
            u32 place = direction == TOWARDS_CALLERS ? i : trace->depth - 1 - i;
            u32 row = table_row_of_frame(table, trace->context, table->traces->frames.items[trace->first + place]);
            if (row >= known || !wanted[row].top || wanted[row].last_trace == id + 1)
                continue;
            wanted[row].last_trace = id + 1;
            add_walk(wanted[row].top, table, walk_from(trace, id, member, place, direction));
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

void call_node_expand(struct call_node *node, struct table *table)
{
    const struct frame *frames = table->profile->places.frames.items;
    const u32 *path = table->traces->frames.items;
    SCOPED(id_map) child_of = {0};
    FOR_EACH (walk, &node->walks) {
        enum { AHEAD = 16 };
        if (walk + AHEAD < node->walks.items + node->walks.count) {
            __builtin_prefetch(&path[walk[AHEAD].next]);
            __builtin_prefetch(&table->traces->items[walk[AHEAD].trace]);
        }
        u32 function = frames[path[walk->next]].function, child = id_map_intern(&child_of, 0, function, (u32)node->children.count);
        if (child == node->children.count)
            vector_push(&node->children, (struct call_node){.function = function, .weights = NEW_ARRAY(struct weight, table->events.count)});
        i32 step = walk->left > 0 ? 1 : -1;
        add_walk(&node->children.items[child], table, (struct walk){walk->trace, walk->next + (u32)step, walk->left - step, walk->member});
    }
    vector_deinit(&node->walks);
    vector_sort_with(&node->children, compare_nodes, table);
}
