/* The distinct stacks of a profile, as one tree of locations: a stack is the node of its innermost frame.
 * Zero is the empty tree. Not for use by two threads.
 *
 * A node is found by a 64-bit hash of its whole way from the root, together with its own offset. So a stack
 * that has been seen before takes one look, however deep it is, and the looks for many stacks can wait for
 * memory together. */
#pragma once

#include "profile/stack_health.h"

struct stack_node {
    u32 caller; /* a lower node; or for an outermost frame, STACK_ROOT plus the way in which the stack ended
                 */
    u32 location;
};

#define STACK_ROOT (NO_ID - STACK_END_COUNT)

struct stack_tree {
    MAP(struct stack_node) nodes;
    VECTOR(struct recent_stack) recent; /* by the slot of the thread */
    VECTOR(struct known_step) noted;
};

/* A stack that has been noted, but not yet looked for in the tree. */
struct noted_stack {
    u64 hash;
    u32 first, count; /* in `noted`: its frames from the last one that its thread's stack before had too */
    u32 root;         /* the caller of its outermost frame */
};

/* Notes a sample's stack, whose innermost frame is made the sample's own address. Each stack must be added in
 * the order of noting, unless one with the same hash has been. Then the notes may be cleared. */
struct noted_stack stack_tree_note(struct stack_tree *tree, const struct tasks *tasks, const struct hit *hit,
                                   struct stack *stack);
void stack_tree_prefetch(const struct stack_tree *tree, const struct places *places,
                         const struct noted_stack *stack);
u32 stack_tree_add(struct stack_tree *tree, struct places *places, const struct noted_stack *stack);
void stack_tree_deinit(struct stack_tree *tree);

/* Appends another tree's nodes, given the id that each of its locations has here, and returns the number of
 * the first. No stack may be added afterwards. */
u32 stack_tree_take_in(struct stack_tree *tree, const struct stack_tree *other, const u32 *locations);

/* For each node, the enum stack_end of the stack that it is the innermost frame of. The caller frees them. */
ALLOCATES u8 *stack_tree_judge(const struct stack_tree *tree, struct places *places);
