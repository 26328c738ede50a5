#include "views/call_tree.h"

/* Neighbouring stacks of one member that all pass through the node of the stack tree which is taken next. */
struct walk {
    u32 first;
    u32 end;
    u32 node;
    u32 member : 31;
    u32 goes_up : 1;
};

/* Starting the trees. */

struct wanted_row {
    struct call_node *top; /* NULL for a row that is not wanted */
    u32 last_stack_plus_one;
};

struct tree_starter {
    struct table *table;
    enum tree_direction direction;
    struct wanted_row *wanted; /* by the id of the row */
    size_t row_limit;
    struct stack_path path;
    struct id_list rows; /* of each node of the path */
};

static void tree_starter_deinit(struct tree_starter *starter)
{
    free(starter->wanted);
    stack_path_deinit(&starter->path);
    id_list_deinit(&starter->rows);
}

/* The nodes of a walk's stacks must rise, so that they can be searched. */
static bool can_take_in(const struct walk *walk, const struct weighted_stacks *stacks, u32 stack, u32 member,
                        u32 node)
{
    if (walk->end != stack || walk->node != node || walk->member != member)
        return false;
    return stacks->nodes.items[stack - 1] < stacks->nodes.items[stack];
}

/* A stack starts at most one walk for each row. */
static void start_walk(struct tree_starter *starter, u32 row, u32 stack, u32 member, u32 node)
{
    if (row >= starter->row_limit)
        return;
    struct wanted_row *wanted = &starter->wanted[row];
    if (!wanted->top || wanted->last_stack_plus_one == stack + 1)
        return;
    wanted->last_stack_plus_one = stack + 1;

    const struct weighted_stacks *stacks = starter->table->stacks;
    struct call_node *top = wanted->top;
    weight_add(&top->weights[member], stacks->items[stack].weight);
    if (top->walks.count && can_take_in(vector_last(&top->walks), stacks, stack, member, node)) {
        vector_last(&top->walks)->end++;
        return;
    }
    struct walk walk = {
        .first = stack,
        .end = stack + 1,
        .node = node,
        .member = member & INT32_MAX,
        .goes_up = starter->direction == TOWARDS_CALLERS,
    };
    vector_push(&top->walks, walk);
}

static void start_own_walk(struct tree_starter *starter, u32 id, u32 member)
{
    const struct weighted_stack *stack = &starter->table->stacks->items[id];
    u32 node = starter->direction == FROM_THE_ROOT ? starter->path.items[0] : *vector_last(&starter->path);
    u32 row = table_row_of_frame(starter->table, stack->context, stack->own_frame);
    start_walk(starter, row, id, member, node);
}

/* With recursion a walk starts where it is longest. */
static void start_walks_of_frames(struct tree_starter *starter, u32 id, u32 member, size_t kept_nodes)
{
    const struct weighted_stacks *stacks = starter->table->stacks;
    const struct stack_path *path = &starter->path;
    starter->rows.count = kept_nodes;
    for (size_t depth = kept_nodes; depth < path->count; depth++) {
        u32 frame = stacks->tree.items[path->items[depth]].item;
        vector_push(&starter->rows, table_row_of_frame(starter->table, stacks->items[id].context, frame));
    }
    for (size_t i = 0; i < path->count; i++) {
        size_t depth = starter->direction == TOWARDS_CALLERS ? path->count - 1 - i : i;
        start_walk(starter, starter->rows.items[depth], id, member, path->items[depth]);
    }
}

static struct call_node make_node(const struct table *table, u32 frame)
{
    u32 function = frame == NO_ID ? NO_ID : code_frame(table->code, frame).function;
    return (struct call_node){
        .function = function, .frame = frame, .weights = NEW_ARRAY(struct weight, table->events.count)};
}

void call_trees_init(struct call_node *tops, struct table *table, const struct row *rows, size_t count,
                     enum tree_direction direction)
{
    SCOPED(tree_starter) starter = {table, direction, .row_limit = table_row_id_limit(table)};
    starter.wanted = NEW_ARRAY(struct wanted_row, starter.row_limit);
    for (size_t i = 0; i < count; i++) {
        tops[i] = make_node(table, NO_ID);
        starter.wanted[rows[i].id].top = &tops[i];
    }
    bool has_children = table->settings->with_children;
    for (size_t i = 0; i < selection_count(&table->own.stacks, table->stacks->count); i++) {
        u32 id = selection_at(&table->own.stacks, i);
        u32 member = table_member_of_stack(table, &table->stacks->items[id]);
        if (member == NO_ID)
            continue;
        size_t kept_nodes = stack_path_move(&starter.path, table->stacks, id);
        if (direction != TOWARDS_CALLEES || !has_children)
            start_own_walk(&starter, id, member);
        if (has_children)
            start_walks_of_frames(&starter, id, member, kept_nodes);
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

/* Expanding a node. */

/* The callee of `node` that `below` is, or lies under. */
static u32 callee_towards(const struct weighted_stacks *stacks, u32 node, u32 below)
{
    u32 first_callee = node + 1;
    if (below < stacks->subtree_ends[first_callee])
        return first_callee;
    while (stacks->tree.items[below].caller != node)
        below = stacks->tree.items[below].caller;
    return below;
}

/* The first stack from `first` on whose node is `limit` or later; at most `end`. */
static u32 first_stack_from(const u32 *nodes, u32 first, u32 end, u32 limit)
{
    if (nodes[end - 1] < limit)
        return end;
    while (first < end) {
        u32 middle = first + (end - first) / 2;
        if (nodes[middle] < limit)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* The stacks part among the node's callees. Only the first of them can end at the node itself. */
static void walk_down(struct call_node *child, const struct weighted_stacks *stacks, struct walk walk)
{
    const u32 *nodes = stacks->nodes.items;
    u32 first = nodes[walk.first] == walk.node ? walk.first + 1 : walk.first;
    while (first < walk.end) {
        u32 callee = callee_towards(stacks, walk.node, nodes[first]);
        u32 end = first_stack_from(nodes, first, walk.end, stacks->subtree_ends[callee]);
        vector_push(&child->walks, (struct walk){first, end, callee, walk.member, false});
        first = end;
    }
}

static void walk_up(struct call_node *child, const struct weighted_stacks *stacks, struct walk walk)
{
    walk.node = stacks->tree.items[walk.node].caller;
    if (is_stack_node(walk.node))
        vector_push(&child->walks, walk);
}

static struct weight weight_of_walk(const struct weighted_stacks *stacks, const struct walk *walk)
{
    struct weight before = stacks->weights_before[walk->first];
    struct weight after = stacks->weights_before[walk->end];
    return (struct weight){after.samples - before.samples, after.period - before.period};
}

static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct table *table = context;
    const struct call_node *a = left;
    const struct call_node *b = right;
    u32 member = table->ordering.member;
    int order = COMPARE(b->weights[member].period, a->weights[member].period);
    if (!order)
        order = COMPARE(a->function, b->function);
    return order ? order : COMPARE(a->frame, b->frame);
}

/* As in perf, code with no lines goes by its function unless addresses are asked for. */
static bool is_told_apart(const struct table *table, u32 frame)
{
    enum call_key key = table->settings->call_key;
    return key == CALLS_BY_ADDRESS || (key == CALLS_BY_LINE && code_frame(table->code, frame).path != NO_ID);
}

const char *call_place(const struct table *table, u32 frame)
{
    if (!is_told_apart(table, frame))
        return NULL;
    enum function_kind kind = code_function_in(table->code, frame)->kind;
    bool is_code = kind != FUNCTION_CUT && kind != FUNCTION_MARKER;
    return is_code ? code_text(table->code, code_frame(table->code, frame).place) : NULL;
}

void call_node_expand(struct call_node *node, struct table *table)
{
    const struct weighted_stacks *stacks = table->stacks;
    SCOPED(id_map) children = {0}; /* by function, and by frame where those are told apart */
    FOR_EACH (walk, &node->walks) {
        u32 frame = stacks->tree.items[walk->node].item;
        u32 function = code_frame(table->code, frame).function;
        u32 index = id_map_intern(&children, function, is_told_apart(table, frame) ? frame : NO_ID,
                                  (u32)node->children.count);
        if (index == node->children.count)
            vector_push(&node->children, make_node(table, frame));
        struct call_node *child = &node->children.items[index];
        weight_add(&child->weights[walk->member], weight_of_walk(stacks, walk));
        if (walk->goes_up)
            walk_up(child, stacks, *walk);
        else
            walk_down(child, stacks, *walk);
    }
    vector_deinit(&node->walks);
    vector_sort_with(&node->children, compare_nodes, table);
}
