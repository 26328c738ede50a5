/* The distinct stacks of a profile, as one tree of locations: a stack is the node of its innermost frame. Zero is the
 * empty tree. Not for use by two threads. */
#pragma once

#include "profile/stack.h"

struct stack_node {
    u32 caller; /* a lower node; or for an outermost frame, STACK_ROOT plus the way in which the stack ended */
    u32 location;
};

#define STACK_ROOT (NO_ID - STACK_END_COUNT)

struct stack_tree {
    MAP(struct stack_node) nodes;
    struct stack stack;
    VECTOR(struct recent_stack) recent; /* by the slot of the thread */
    VECTOR(u64) samples;                /* by node */
    u32 last;                           /* the node that was counted last */
};

/* The node of a sample's stack, whose innermost frame is the sample's own address. */
u32 stack_tree_add(struct stack_tree *tree, struct places *places, const struct tasks *tasks, const struct hit *hit);
void stack_tree_deinit(struct stack_tree *tree);

/* For a tree that only has to tell how stacks end: counts one, and keeps no more of it than that takes. */
void stack_tree_count_end(struct stack_tree *tree, struct places *places, const struct tasks *tasks, const struct thread *thread, const struct stack *stack);

/* For each node, the enum stack_end of the stack that it is the innermost frame of. The caller frees them. */
ALLOCATES u8 *stack_tree_judge(const struct stack_tree *tree, struct places *places);

/* The same for the last stack that stack_tree_count_end has counted, and for all the stacks. */
enum stack_end stack_tree_last_end(const struct stack_tree *tree, struct places *places);
struct stack_health stack_tree_health(const struct stack_tree *tree, struct places *places);
