/* A profile's stacks as frames instead of addresses: inlined calls are expanded, a cut stack is marked at its
 * root, and stacks that differ only within their functions are one. Children and call trees start from here.
 * It never changes once it is made, and any thread may read it. */
#pragma once

#include "profile/profile.h"

/* The samples of one event and context that have one stack of frames. */
struct weighted_stack {
    struct weight weight;
    struct sampled sampled; /* the same, without what spans a gap */
    u64 began_here;         /* those of them whose interval began in the function where it ended */
    u32 event;
    u32 context;
    u32 own_frame; /* that the samples belong to */
};

/* Those of one event, context and stack end lie side by side, in the order of their nodes. The nodes are
 * numbered so that each comes just before those below it, and so the stacks that pass through a node are
 * neighbours. Rows that tie in every weight are shown in this order, so a change to it changes reports. */
struct weighted_stacks {
    VECTOR_OF(struct weighted_stack);
    struct id_list nodes;          /* of each stack; apart from the rest, for searching */
    struct weight *weights_before; /* of all the stacks before each, and then of all */
    struct stack_tree tree;        /* its items are frames */
    u32 *subtree_ends;             /* of each node: the next one that is not below it */
};

/* For a profile without stacks there are none. */
void weighted_stacks_init(struct weighted_stacks *stacks, const struct profile *profile);
void weighted_stacks_deinit(struct weighted_stacks *stacks);

/* Whether `node` is `top` or lies below it. */
static inline bool weighted_stacks_is_within(const struct weighted_stacks *stacks, u32 node, u32 top)
{
    return node >= top && node < stacks->subtree_ends[top];
}

/* The nodes of one stack after another, outermost first. Neighbours share most of theirs, which are then not
 * visited again. Zero is before the first stack. */
struct stack_path {
    VECTOR_OF(u32);
    u32 event;
    u32 context;
};

/* Returns how many outermost nodes have stayed. None does where the event or the context changes. */
size_t stack_path_move(struct stack_path *path, const struct weighted_stacks *stacks, u32 stack);

static inline void stack_path_deinit(struct stack_path *path)
{
    vector_deinit(path);
}
