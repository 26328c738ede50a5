/* Puts samples' stacks into a tree of locations. Zero is ready for use. Not for use by two threads.
 *
 * A node is found by a 64-bit hash of its whole way from the root, together with its own offset. So a stack
 * that has been seen before takes one look, however deep it is. The work has two steps, noting and adding, so
 * that the looks for many stacks can wait for memory together.
 *
 * A long run of new frames is mostly rubbish from code without frame pointers, which never comes again. So of
 * such a run only every eighth node, a landmark, can be found. A later stack that branches off between two
 * landmarks repeats the nodes since the first. */
#pragma once

#include "profile/build/rounder.h"
#include "profile/sums.h"

struct stack_interner {
    struct rounder *rounder; /* for the innermost frame; borrowed, or NULL */
    bool drops_loops;        /* a stack that has reached the limit on depth keeps each of its callers once */
    struct id_map nodes;     /* by hash */
    VECTOR(struct recent_stack) recent; /* by the slot of the thread */
    VECTOR(struct hashed_frame) noted;
    struct stack scratch;
    struct stack unlooped;
};

void stack_interner_deinit(struct stack_interner *interner);

/* A stack that has been noted, but not yet looked for in the tree. */
struct noted_stack {
    u64 hash;
    u32 first; /* in `noted`: its frames, from the last landmark that its thread's stack before had too */
    u32 count;
    u32 root; /* the caller of its outermost frame */
};

/* Notes a sample's stack, with the sample's own address as its innermost frame. Each stack must be added in
 * the order of noting, unless one with the same hash has been. */
struct noted_stack stack_interner_note(struct stack_interner *interner, const struct stream_sample *sample);

/* Starts to fetch what adding the stack will look at. */
void stack_interner_prefetch(const struct stack_interner *interner, const struct sums *sums,
                             const struct noted_stack *stack);

/* Returns the stack's node. */
u32 stack_interner_add(struct stack_interner *interner, struct sums *sums,
                       const struct location_source *source, const struct noted_stack *stack);

/* Whether so much has been noted that it is time to add the stacks and clear the notes. */
static inline bool stack_interner_is_full(const struct stack_interner *interner)
{
    enum { MOST_NOTED_FRAMES = 512 };
    return interner->noted.count > MOST_NOTED_FRAMES;
}

static inline void stack_interner_clear_notes(struct stack_interner *interner)
{
    interner->noted.count = 0;
}
