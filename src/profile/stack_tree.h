/* Stacks as one tree, in which a stack is the node of its innermost frame. What a frame is, is the owner's to
 * say: a profile has a tree of locations, which views translate into trees of frames or of names. Zero is the
 * empty tree. Any thread may read it while none adds to it. */
#pragma once

#include "base/containers/map.h"

/* A caller from STACK_ROOT up is no node. It is NO_ID, or another such number that says how a stack ended. */
enum { STACK_ROOT_KINDS = 16 };
#define STACK_ROOT (NO_ID - STACK_ROOT_KINDS)

static inline bool is_stack_node(u32 caller)
{
    return caller < STACK_ROOT;
}

struct stack_node {
    u32 caller; /* always a lower node */
    u32 item;
};

struct stack_tree {
    VECTOR_OF(struct stack_node);
};

static inline void stack_tree_deinit(struct stack_tree *tree)
{
    vector_deinit(tree);
}

static inline u32 stack_tree_append(struct stack_tree *tree, u32 caller, u32 item)
{
    vector_push(tree, (struct stack_node){caller, item});
    return (u32)tree->count - 1;
}

/* Finds a node by its caller and its item, while a tree is built. Zero goes with the empty tree. */
struct stack_index {
    struct id_list first_callees; /* by node; or 0. Most nodes have no other, and so need no hashing. */
    struct id_map other_callees;
};

void stack_index_deinit(struct stack_index *index);
u32 stack_tree_intern(struct stack_tree *tree, struct stack_index *index, u32 caller, u32 item);

/* A number for each node, for the caller to free. */
ALLOCATES u32 *stack_tree_depths(const struct stack_tree *tree); /* 0 for an outermost frame */

/* The place of each node in a walk that takes it just before its callees. These go by `item_ranks`, which has
 * a number below `rank_count` for each item; or if that is NULL, by their age. */
ALLOCATES u32 *stack_tree_preorder(const struct stack_tree *tree, const u32 *item_ranks, size_t rank_count);

/* Translates the stacks of one tree into another, and each node only once while the root stays the same. */
struct stack_translator {
    const struct stack_tree *from;
    void *context;

    /* Adds what an item becomes, below a node of the other tree, and returns the innermost new node. */
    u32 (*extend)(void *context, u32 caller, u32 item);

    struct translated_node *translated; /* starts as NULL */
    struct id_list path;
};

void stack_translator_deinit(struct stack_translator *translator);

/* Returns the stack's node in the other tree, where it goes below `root`. That may be NO_ID. */
u32 stack_translate(struct stack_translator *translator, u32 stack, u32 root);
