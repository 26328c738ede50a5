/* Sorts stacks of frames, on every core, into the order of a walk through the tree that they would make,
 * without making it. A stack comes just before those that extend it, and the callees of a frame are in the
 * order in which they first appear. Equal stacks keep their order. */
#pragma once

#include "base/integers.h"

struct listed_stack {
    u64 key;           /* sorting overwrites it */
    const u32 *frames; /* outermost first; borrowed */
    u32 depth;
    u32 id; /* the caller's */
};

void stack_order_sort(struct listed_stack *stacks, size_t count);

/* How many frames two lists begin with that are the same; at most `limit`. */
static inline u32 frames_in_common(const u32 *a, const u32 *b, u32 limit)
{
    enum { STRIDE = 4 };
    u32 same = 0;
    while (same + STRIDE <= limit && memcmp(a + same, b + same, STRIDE * sizeof *a) == 0)
        same += STRIDE;
    while (same < limit && a[same] == b[same])
        same++;
    return same;
}

/* Starts to fetch its frames from memory, or the first of them if they are many. */
static ALWAYS_INLINE void listed_stack_fetch(const struct listed_stack *stack)
{
    enum { FRAMES_IN_LINE = 16 };
    __builtin_prefetch(stack->frames);
    __builtin_prefetch(stack->frames + MIN(stack->depth, FRAMES_IN_LINE));
    __builtin_prefetch(stack->frames + MIN(stack->depth, 2 * FRAMES_IN_LINE));
    __builtin_prefetch(stack->frames + MIN(stack->depth, 3 * FRAMES_IN_LINE));
}
