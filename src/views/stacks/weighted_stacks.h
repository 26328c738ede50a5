/* A profile's stacks as frames instead of addresses: inlined calls are expanded, a cut stack is marked at its
 * root, and stacks that differ only within their functions are one. Children and call trees start from here.
 * It never changes once it is made, and any thread may read it. */
#pragma once

#include "base/threads/shared_arena.h"
#include "profile/profile.h"

struct stack_sums {
    struct weight weight;
    struct sampled sampled; /* the same, without what spans a gap */
    u64 began_here;         /* those of them whose interval began in the function where it ended */
};

/* The samples of one event and context that have one stack of frames. */
struct weighted_stack {
    struct stack_sums sums;
    const u32 *frames; /* outermost first */
    u32 depth;
    u32 event;
    u32 context;
    u32 own_frame; /* that the samples belong to */
};

/* Those of one event, context and stack end lie side by side, in the order of stack_order.h. So the stacks
 * that begin alike are neighbours, and stand for a node of a tree. Rows that tie in every weight are shown in
 * this order, so a change to it changes reports. */
struct weighted_stacks {
    struct weighted_stack *items;
    size_t count;

    /* These have an item for each stack. */
    u32 *shared; /* how many outermost frames it has in common with the one before; 0 if that is of another
                    event, context or stack end */
    u32 *next_sharing_less;        /* the next stack for which that number is lower, or `count` */
    struct weight *weights_before; /* of all the stacks before it; and at the end, of all */

    struct shared_arena frames;
    bool is_abridged;
};

/* For a profile without stacks there are none. It uses every core. */
void weighted_stacks_init(struct weighted_stacks *stacks, const struct profile *profile);
void weighted_stacks_deinit(struct weighted_stacks *stacks);

/* The same in far less memory, which is enough for children: a stack's `frames` lack those that it shares,
 * and `next_sharing_less` and `weights_before` are NULL. */
void weighted_stacks_init_abridged(struct weighted_stacks *stacks, const struct profile *profile);

/* The frames of a stack that follow those that it shares. */
static inline const u32 *weighted_stacks_new_frames(const struct weighted_stacks *stacks, size_t id)
{
    return stacks->items[id].frames + (stacks->is_abridged ? 0 : stacks->shared[id]);
}

/* Its frames from that depth on, which may be any. They may lie in `scratch`. */
const u32 *weighted_stacks_frames_from(const struct weighted_stacks *stacks, u32 id, u32 depth,
                                       struct id_list *scratch);

/* Of the stacks from `first` to just before `end`. */
static inline struct weight weighted_stacks_sum(const struct weighted_stacks *stacks, u32 first, u32 end)
{
    struct weight before = stacks->weights_before[first];
    struct weight after = stacks->weights_before[end];
    return (struct weight){after.samples - before.samples, after.period - before.period};
}
