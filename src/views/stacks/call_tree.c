#include "views/stacks/call_tree.h"

#include "base/threads/ranges.h"

/* Neighbouring stacks of one member that are the same up to the frame which is taken next. */
struct walk {
    const u32 *frame; /* among those of the first stack */
    struct weight weight;
    u32 first;
    u32 end;
    u32 straight; /* how many more frames all the stacks are known to share, in the walk's direction */
    u32 member : 30;
    u32 goes_up : 1;
    u32 must_part : 1; /* the frame has been taken; where the stacks go from there is worked out if it is
                          wanted */
};

/* Such a walk goes straight to its end. */
static bool is_one_stack(const struct walk *walk)
{
    return walk->end - walk->first == 1;
}

/* Starting the trees. */

/* A walk that further stacks may join. */
struct start {
    u32 top;
    u32 first;
    u32 end;
    u32 depth;
    u32 member;
};

struct first_walk {
    struct walk walk;
    u32 top;
};

struct first_walks {
    VECTOR_OF(struct first_walk);
};

struct tree_plan {
    const struct table *table;
    enum tree_direction direction;
    struct row_set rows;                   /* in the order of their tops */
    struct first_walks walks[MOST_RANGES]; /* by the range of stacks */
};

static void tree_plan_deinit(struct tree_plan *plan)
{
    row_set_deinit(&plan->rows);
    for (size_t i = 0; i < MOST_RANGES; i++)
        vector_deinit(&plan->walks[i]);
}

/* A frame of the stack whose row is to have a tree. */
struct wanted_frame {
    u32 depth;
    u32 growing; /* the place of that row's latest start */
};

/* It goes through one range of the stacks. */
struct tree_starter {
    const struct tree_plan *plan;
    struct stack_cursor cursor;
    struct recent_row *recent; /* with places in `growing` */
    MAP(struct start) growing; /* by top */
    VECTOR(struct wanted_frame) wanted;
    struct first_walks finished;
};

static void tree_starter_deinit(struct tree_starter *starter)
{
    free(starter->recent);
    map_deinit(&starter->growing);
    vector_deinit(&starter->wanted);
}

/* NO_ID if its row is to have no tree. */
static u32 find_growing(struct tree_starter *starter, u32 context, u32 frame)
{
    const struct tree_plan *plan = starter->plan;
    if (code_function_in(plan->table->code, frame)->kind == FUNCTION_CUT)
        return NO_ID;
    u64 values[DIMENSION_LIMIT];
    table_values_of(plan->table, (struct subject){context, frame, NO_ID}, values);
    size_t key_count = plan->table->settings->keys.count;
    u32 top_plus_one = *row_set_probe(&plan->rows, row_hash(values, key_count), values, key_count);
    if (!top_plus_one)
        return NO_ID;
    return map_intern(&starter->growing, 0, top_plus_one, (struct start){.top = top_plus_one - 1});
}

static inline u32 growing_of_frame(struct tree_starter *starter, u32 frame)
{
    u32 context = starter->cursor.stack->context;
    struct recent_row *recent = recent_row_slot(starter->recent, context, frame);
    if (UNLIKELY(!recent_row_is(recent, context, frame)))
        *recent = (struct recent_row){context + 1, frame, find_growing(starter, context, frame)};
    return recent->row;
}

static void finish_start(struct tree_starter *starter, const struct start *start)
{
    const struct weighted_stacks *stacks = starter->plan->table->stacks;
    const struct weighted_stack *first = &stacks->items[start->first];
    struct walk walk = {
        .frame = first->frames + start->depth,
        .weight = weighted_stacks_sum(stacks, start->first, start->end),
        .first = start->first,
        .end = start->end,
        .member = start->member & (BIT(30) - 1),
        .goes_up = starter->plan->direction == TOWARDS_CALLERS,
    };
    if (walk.goes_up)
        walk.straight = start->depth;
    else if (is_one_stack(&walk))
        walk.straight = first->depth - start->depth - 1;
    vector_push(&starter->finished, (struct first_walk){walk, start->top});
}

/* A stack starts at most one walk for each row. */
static inline void start_walk(struct tree_starter *starter, struct wanted_frame frame)
{
    const struct stack_cursor *cursor = &starter->cursor;
    struct start *start = &starter->growing.items[frame.growing];
    if (start->end == cursor->id + 1)
        return;
    if (start->end == cursor->id && start->depth == frame.depth && frame.depth < cursor->kept) {
        start->end++;
        return;
    }
    if (start->end)
        finish_start(starter, start);
    *start = (struct start){start->top, cursor->id, cursor->id + 1, frame.depth, cursor->member};
}

static void start_own_walk(struct tree_starter *starter)
{
    const struct weighted_stack *stack = starter->cursor.stack;
    u32 growing = growing_of_frame(starter, stack->own_frame);
    u32 depth = starter->plan->direction == FROM_THE_ROOT ? 0 : stack->depth - 1;
    if (growing != NO_ID && stack->depth)
        start_walk(starter, (struct wanted_frame){depth, growing});
}

/* With recursion a walk starts where it is longest. */
static void start_walks_of_frames(struct tree_starter *starter)
{
    const struct stack_cursor *cursor = &starter->cursor;
    while (starter->wanted.count && vector_last(&starter->wanted)->depth >= cursor->kept)
        starter->wanted.count--;
    for (u32 depth = cursor->kept; depth < cursor->stack->depth; depth++) {
        u32 growing = growing_of_frame(starter, cursor->stack->frames[depth]);
        if (growing != NO_ID)
            vector_push(&starter->wanted, (struct wanted_frame){depth, growing});
    }
    size_t count = starter->wanted.count;
    bool goes_up = starter->plan->direction == TOWARDS_CALLERS;
    for (size_t i = 0; i < count; i++)
        start_walk(starter, starter->wanted.items[goes_up ? count - 1 - i : i]);
}

static void find_starts(void *context, struct range range)
{
    struct tree_plan *plan = context;
    SCOPED(tree_starter) starter = {plan, .cursor = table_stacks_in(plan->table, range.first, range.end)};
    starter.recent = NEW_ARRAY(struct recent_row, RECENT_ROW_COUNT);
    bool has_children = plan->table->settings->with_children;
    while (stack_cursor_next(&starter.cursor)) {
        if (plan->direction != TOWARDS_CALLEES || !has_children)
            start_own_walk(&starter);
        if (has_children)
            start_walks_of_frames(&starter);
    }
    FOR_EACH (start, &starter.growing)
        if (start->end)
            finish_start(&starter, start);
    plan->walks[range.index] = starter.finished;
}

/* Trees are drawn on every core, and calloc and realloc take a lock where a small malloc does not. */
static struct call_node make_node(const struct table *table, u32 frame)
{
    u32 function = frame == NO_ID ? NO_ID : code_frame(table->code, frame).function;
    size_t size = table->events.count * sizeof(struct weight);
    struct weight *weights = memset(memory_resize(NULL, size, 1), 0, size);
    return (struct call_node){.function = function, .frame = frame, .weights = weights};
}

void call_trees_init(struct call_node *tops, const struct table *table, const struct row *rows, size_t count,
                     enum tree_direction direction)
{
    enum { STACK_COST = 1024 };
    SCOPED(tree_plan) plan = {table, .direction = direction};
    if (!count)
        return;
    size_t key_count = table->settings->keys.count;
    row_set_reserve(&plan.rows, count);
    for (size_t i = 0; i < count; i++) {
        tops[i] = make_node(table, NO_ID);
        struct keyed_row row = {row_hash(rows[i].values, key_count), row_stored(&rows[i], &table->format)};
        row_set_fill(&plan.rows, row_set_probe(&plan.rows, row.key, rows[i].values, key_count), row);
    }
    struct ranges ranges = ranges_for(table_stack_count(table), STACK_COST);
    parallel_for_ranges(ranges, find_starts, &plan);
    for (size_t i = 0; i < ranges.count; i++) {
        FOR_EACH (first, &plan.walks[i]) {
            weight_add(&tops[first->top].weights[first->walk.member], first->walk.weight);
            vector_push(&tops[first->top].walks, first->walk);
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

/* Expanding a node. */

static void step_straight(struct walk *walk)
{
    walk->frame += walk->goes_up ? -1 : 1;
    walk->straight--;
}

/* The stacks from `first` on, and before `limit`, that have the same frame at that depth too. */
static struct walk walk_into_callee(const struct weighted_stacks *stacks, u32 first, u32 limit, u32 depth)
{
    u32 common = stacks->items[first].depth;
    u32 end = first + 1;
    for (; end < limit && stacks->shared[end] > depth; end = stacks->next_sharing_less[end])
        common = stacks->shared[end];
    end = MIN(end, limit);
    return (struct walk){stacks->items[first].frames + depth, weighted_stacks_sum(stacks, first, end), first,
                         end, .straight = common - depth - 1};
}

/* The stacks part among the frame's callees. Only the first of them can end at the frame itself. */
static void part_walk(struct call_node *node, const struct weighted_stacks *stacks, const struct walk *walk)
{
    const struct weighted_stack *stack = &stacks->items[walk->first];
    u32 depth = (u32)(walk->frame - stack->frames) + 1;
    u32 first = stack->depth == depth ? walk->first + 1 : walk->first;
    while (first < walk->end) {
        struct walk part = walk_into_callee(stacks, first, walk->end, depth);
        part.member = walk->member;
        vector_push(&node->walks, part);
        first = part.end;
    }
}

static void part_walks(struct call_node *node, const struct weighted_stacks *stacks)
{
    size_t straight = 0;
    while (straight < node->walks.count && !node->walks.items[straight].must_part)
        straight++;
    if (straight == node->walks.count)
        return;
    size_t count = node->walks.count;
    AUTO_FREE struct walk *walks = TAKE(node->walks).items;
    vector_reserve(&node->walks, 2 * count);
    for (size_t i = 0; i < count; i++) {
        if (walks[i].must_part)
            part_walk(node, stacks, &walks[i]);
        else
            vector_push(&node->walks, walks[i]);
    }
}

struct node_order {
    u32 member;
};

static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct call_node *a = left;
    const struct call_node *b = right;
    u32 member = ((const struct node_order *)context)->member;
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

/* Most nodes of a deep tree are links of a chain: all their walks have one frame, and go on as they are. */
static bool is_link(const struct call_node *node)
{
    FOR_EACH (walk, &node->walks)
        if (!walk->straight || *walk->frame != *node->walks.items->frame)
            return false;
    return node->walks.count > 0;
}

static void pass_walks_on(struct call_node *node, const struct table *table)
{
    struct call_node *child = vector_push(&node->children, make_node(table, *node->walks.items->frame));
    child->walks = TAKE(node->walks);
    FOR_EACH (walk, &child->walks) {
        weight_add(&child->weights[walk->member], walk->weight);
        step_straight(walk);
    }
}

/* Up to this many children are searched one by one, and room for so many of anything is taken at once. */
enum { FEW = 12 };

/* Among the frames of one function. */
static u32 distinction_of(const struct table *table, u32 frame)
{
    return is_told_apart(table, frame) ? frame : NO_ID;
}

/* `places` has the children after the first few. */
static struct call_node *child_for(struct call_node *node, const struct table *table, struct id_map *places,
                                   u32 frame)
{
    u32 function = code_frame(table->code, frame).function;
    u32 distinction = distinction_of(table, frame);
    u32 place = (u32)node->children.count;
    for (u32 i = 0; i < MIN(place, FEW); i++) {
        struct call_node *child = &node->children.items[i];
        if (child->function == function && distinction_of(table, child->frame) == distinction)
            return child;
    }
    if (place >= FEW)
        place = id_map_intern(places, function, distinction, place);
    if (place == node->children.count)
        vector_push(&node->children, make_node(table, frame));
    return &node->children.items[place];
}

static struct walk *hand_walk(struct call_node *child, const struct walk *walk, size_t most_to_come)
{
    vector_reserve(&child->walks, MIN(most_to_come, FEW));
    return vector_push(&child->walks, *walk);
}

static void share_walks_out(struct call_node *node, const struct table *table)
{
    enum { FETCHED_AHEAD = 8 };
    SCOPED(id_map) places = {0};
    vector_reserve(&node->children, MIN(node->walks.count, FEW));
    struct call_node *child = NULL;
    for (size_t i = 0; i < node->walks.count; i++) {
        if (i + FETCHED_AHEAD < node->walks.count)
            __builtin_prefetch(node->walks.items[i + FETCHED_AHEAD].frame);
        const struct walk *walk = &node->walks.items[i];
        if (!child || child->frame != *walk->frame)
            child = child_for(node, table, &places, *walk->frame);
        weight_add(&child->weights[walk->member], walk->weight);
        if (walk->straight)
            step_straight(hand_walk(child, walk, node->walks.count - i));
        else if (!walk->goes_up && !is_one_stack(walk))
            hand_walk(child, walk, node->walks.count - i)->must_part = true;
    }
    vector_deinit(&node->walks);
}

void call_node_expand(struct call_node *node, const struct table *table)
{
    part_walks(node, table->stacks);
    if (is_link(node))
        pass_walks_on(node, table);
    else
        share_walks_out(node, table);
    vector_sort_with(&node->children, compare_nodes, &(struct node_order){table->ordering.member});
}
