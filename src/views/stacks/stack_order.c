/* Most stacks of a program begin alike, so their first frames do not divide the work. A few of them show the
 * *trunk*: the part of the tree that many pass through. Those that leave the trunk by the same call are a
 * *branch*, and branches are small, and are sorted apart. */
#include "views/stacks/stack_order.h"

#include "base/containers/sort.h"
#include "base/threads/ranges.h"
#include "profile/stack_tree.h"

enum { STACK_COST = 256, FETCHED_AHEAD = 8 };

/* The nodes of the trunk that follow a node one by one, each below the last, so that one comparison passes
 * them. */
struct straight {
    const u32 *frames;
    u32 count;
};

struct stack_sorter {
    struct listed_stack *stacks;
    struct ranges ranges;
    struct stack_tree probed;          /* the tree of the few */
    struct id_map trunk;               /* some of its nodes, by caller and frame */
    VECTOR(struct straight) straights; /* by node */
    size_t bounds[MOST_RANGES + 1];    /* of the ranges, moved so that they cut no branch */
};

static void stack_sorter_deinit(struct stack_sorter *sorter)
{
    stack_tree_deinit(&sorter->probed);
    id_map_deinit(&sorter->trunk);
    vector_deinit(&sorter->straights);
}

/* Finding the branches. */

static void find_trunk(struct stack_sorter *sorter)
{
    enum { PROBES_FOR_RANGE = 16, VISITS_OF_TRUNK = 8 };
    SCOPED(stack_index) index = {0};
    SCOPED(id_list) visits = {0};
    size_t count = sorter->ranges.item_count;
    size_t step = MAX(count / (sorter->ranges.count * PROBES_FOR_RANGE), 1);
    for (size_t i = 0; i < count; i += step) {
        const struct listed_stack *stack = &sorter->stacks[i];
        u32 caller = NO_ID;
        for (u32 depth = 0; depth < stack->depth; depth++) {
            u32 node = stack_tree_intern(&sorter->probed, &index, caller, stack->frames[depth]);
            if (node == visits.count) {
                vector_push(&visits, 0);
                vector_push(&sorter->straights, (struct straight){.frames = stack->frames + depth + 1});
            }
            ASSUME(visits.items);
            if (++visits.items[node] == VISITS_OF_TRUNK)
                id_map_set(&sorter->trunk, caller, stack->frames[depth], node);
            caller = node;
        }
    }
    for (u32 node = (u32)visits.count; node-- > 1;) {
        struct straight *straight = &sorter->straights.items[node];
        bool is_of_same_probe = straight[-1].frames + 1 == straight->frames;
        if (is_of_same_probe && sorter->probed.items[node].caller == node - 1 &&
            visits.items[node] >= VISITS_OF_TRUNK)
            straight[-1].count = straight->count + 1;
    }
}

/* Its last node in the trunk, over the frame that follows. Either may be NO_ID. */
static u64 branch_of(const struct stack_sorter *sorter, const struct listed_stack *stack)
{
    u32 node = NO_ID;
    for (u32 depth = 0; depth < stack->depth; depth++) {
        u32 callee = id_map_find(&sorter->trunk, node, stack->frames[depth]);
        if (callee == NO_ID)
            return (u64)node << 32 | stack->frames[depth];
        struct straight straight = sorter->straights.items[callee];
        u32 passed = frames_in_common(straight.frames, stack->frames + depth + 1,
                                      MIN(straight.count, stack->depth - depth - 1));
        node = callee + passed;
        depth += passed;
    }
    return (u64)node << 32 | NO_ID;
}

static void find_branches(void *context, struct range range)
{
    const struct stack_sorter *sorter = context;
    for (size_t i = range.first; i < range.end; i++)
        sorter->stacks[i].key = branch_of(sorter, &sorter->stacks[i]);
}

/* The trunk and the first frame of each branch, with the nodes in the order in which they appear. */
struct crown {
    struct stack_tree tree;
    struct id_map branches;
};

static void crown_deinit(struct crown *crown)
{
    stack_tree_deinit(&crown->tree);
    id_map_deinit(&crown->branches);
}

static u32 add_to_crown(void *context, u32 caller, u32 frame)
{
    struct crown *crown = context;
    return stack_tree_append(&crown->tree, caller, frame);
}

/* Turns each stack's key from its branch into the rank of that. */
static void rank_branches(struct stack_sorter *sorter)
{
    struct listed_stack *stacks = sorter->stacks;
    size_t count = sorter->ranges.item_count;
    SCOPED(crown) crown = {0};
    SCOPED(stack_translator) translator = {&sorter->probed, &crown, .extend = add_to_crown};
    u32 root = add_to_crown(&crown, NO_ID, NO_ID);
    for (size_t i = 0; i < count; i++) {
        if (i + FETCHED_AHEAD < count)
            id_map_prefetch(&crown.branches, 0, stacks[i + FETCHED_AHEAD].key);
        u64 branch = stacks[i].key;
        u32 node = id_map_find(&crown.branches, 0, branch);
        if (node == NO_ID) {
            node = stack_translate(&translator, (u32)(branch >> 32), root);
            if ((u32)branch != NO_ID)
                node = add_to_crown(&crown, node, (u32)branch);
            id_map_set(&crown.branches, 0, branch, node);
        }
        stacks[i].key = node;
    }
    AUTO_FREE u32 *places = stack_tree_preorder(&crown.tree, NULL, 0);
    for (size_t i = 0; i < count; i++)
        stacks[i].key = places[stacks[i].key];
}

/* Sorting a branch, by one frame after another. */

/* Neighbouring stacks whose first `depth` frames are the same. */
struct bundle {
    struct listed_stack *stacks;
    u32 count;
    u32 depth;
};

struct branch_sorter {
    VECTOR(struct bundle) unsorted;
    u32 forks;             /* so far */
    struct id_map callees; /* their numbers within a fork, by the number of the fork and the frame */
    struct id_list places; /* by that number */
    VECTOR(struct listed_stack) spare;
};

static void branch_sorter_deinit(struct branch_sorter *sorter)
{
    vector_deinit(&sorter->unsorted);
    id_map_deinit(&sorter->callees);
    id_list_deinit(&sorter->places);
    vector_deinit(&sorter->spare);
}

/* The depth at which one of the stacks ends or goes its own way. That may be the last one, so no look goes
 * far ahead. */
static u32 depth_of_fork(struct bundle bundle)
{
    enum { LONGEST_LOOK = 16 };
    for (u32 depth = bundle.depth;; depth += LONGEST_LOOK) {
        u32 common = LONGEST_LOOK;
        for (u32 i = 0; i < bundle.count && common; i++) {
            const struct listed_stack *stack = &bundle.stacks[i];
            common = frames_in_common(bundle.stacks->frames + depth, stack->frames + depth,
                                      MIN(common, stack->depth - depth));
        }
        if (common < LONGEST_LOOK)
            return depth + common;
    }
}

/* Gives each stack the number of its callee as its key, or 0 if it ends, and counts those of each number. */
static void number_callees(struct branch_sorter *sorter, struct bundle bundle, u32 depth)
{
    struct id_list *counts = &sorter->places;
    counts->count = 0;
    vector_push(counts, 0);
    u32 last_frame = NO_ID;
    u32 number = 0;
    for (u32 i = 0; i < bundle.count; i++) {
        struct listed_stack *stack = &bundle.stacks[i];
        u32 frame = depth < stack->depth ? stack->frames[depth] : NO_ID;
        if (frame != last_frame)
            number = frame == NO_ID
                         ? 0
                         : id_map_intern(&sorter->callees, sorter->forks, frame, (u32)counts->count);
        if (number == counts->count)
            vector_push(counts, 0);
        counts->items[number]++;
        stack->key = number;
        last_frame = frame;
    }
    sorter->forks++;
}

static void part_at_fork(struct branch_sorter *sorter, struct bundle bundle)
{
    u32 depth = depth_of_fork(bundle);
    number_callees(sorter, bundle, depth);
    u32 *places = sorter->places.items;
    u32 before = 0;
    for (size_t number = 0; number < sorter->places.count; number++) {
        u32 count = places[number];
        if (number > 0 && count > 1)
            vector_push(&sorter->unsorted, (struct bundle){bundle.stacks + before, count, depth + 1});
        places[number] = before;
        before += count;
    }
    vector_reserve(&sorter->spare, bundle.count);
    for (u32 i = 0; i < bundle.count; i++)
        sorter->spare.items[places[bundle.stacks[i].key]++] = bundle.stacks[i];
    memcpy(bundle.stacks, sorter->spare.items, bundle.count * sizeof *bundle.stacks);
}

static void sort_branch(struct branch_sorter *sorter, struct listed_stack *stacks, size_t count)
{
    enum { MOST_CALLEES_KEPT = 256 };
    vector_push(&sorter->unsorted, (struct bundle){stacks, (u32)count, 0});
    while (sorter->unsorted.count) {
        part_at_fork(sorter, sorter->unsorted.items[--sorter->unsorted.count]);
        /* Those of past forks are of no use, but clearing costs as much as the map is large. */
        if (sorter->callees.count > MAX(MOST_CALLEES_KEPT, sorter->callees.room / 2))
            id_map_clear(&sorter->callees);
    }
}

static void sort_branches(void *context, struct range range)
{
    const struct stack_sorter *whole = context;
    struct listed_stack *stacks = whole->stacks;
    size_t limit = whole->bounds[range.index + 1];
    SCOPED(branch_sorter) sorter = {0};
    for (size_t first = whole->bounds[range.index]; first < limit;) {
        size_t end = first + 1;
        for (; end < limit && stacks[end].key == stacks[first].key; end++)
            listed_stack_fetch(&stacks[end]);
        if (end - first > 1)
            sort_branch(&sorter, stacks + first, end - first);
        first = end;
    }
}

void stack_order_sort(struct listed_stack *stacks, size_t count)
{
    SCOPED(stack_sorter) sorter = {stacks, .ranges = ranges_for(count, STACK_COST)};
    find_trunk(&sorter);
    parallel_for_ranges(sorter.ranges, find_branches, &sorter);
    rank_branches(&sorter);
    parallel_sort_by(stacks, count, key);
    for (size_t i = 0; count && i < sorter.ranges.count; i++)
        sorter.bounds[i + 1] =
            count_up_to(stacks, count, key, stacks[range_at(sorter.ranges, i).end - 1].key);
    parallel_for_ranges(sorter.ranges, sort_branches, &sorter);
}
