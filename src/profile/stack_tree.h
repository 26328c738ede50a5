/* The distinct stacks of a profile, as one tree of locations: a stack is the node of its innermost frame. Zero is the
 * empty tree. Not for use by two threads.
 *
 * A node is found by a 64-bit hash of its whole way from the root, together with its own offset. So a stack that has
 * been seen before takes one look, however deep it is. */
#pragma once

#include "profile/stack_health.h"

struct stack_node {
    u32 caller; /* a lower node; or for an outermost frame, STACK_ROOT plus the way in which the stack ended */
    u32 location;
};

#define STACK_ROOT (NO_ID - STACK_END_COUNT)

struct stack_tree {
    MAP(struct stack_node) nodes;
    VECTOR(struct recent_stack) recent; /* by the slot of the thread */
};

/* The node of a sample's stack, whose innermost frame is made the sample's own address. */
u32 stack_tree_add(struct stack_tree *tree, struct places *places, const struct tasks *tasks, const struct hit *hit, struct stack *stack);
void stack_tree_deinit(struct stack_tree *tree);

/* For each node, the enum stack_end of the stack that it is the innermost frame of. The caller frees them. */
ALLOCATES u8 *stack_tree_judge(const struct stack_tree *tree, struct places *places);
