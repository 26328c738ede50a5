/* Stacks as one tree of names: the model behind flame graphs and most exports. Addresses are gone from it, so
 * the stacks of two recordings can share it. Zero is the empty tree. It borrows the binaries. Any thread may
 * read it while none adds to it. */
#pragma once

#include "views/diff/binary_aliases.h"

enum flame_kind { FLAME_CODE, FLAME_INLINED, FLAME_CUT, FLAME_COMMAND };

struct flame_function {
    const char *name;
    const struct binary *binary; /* the first that had it; NULL where it is no code */
    u32 binary_name;             /* in flame.names; NO_ID where it is no code */
    enum flame_kind kind;
};

struct flame {
    bool with_commands;     /* the name of the thread is the root of each stack */
    bool across_builds;     /* names lose what a compiler has added to them, and JIT code its process */
    struct stack_tree tree; /* its items are functions */
    struct stack_index index;
    MAP(struct flame_function) functions;
    struct string_table names;
};

void flame_deinit(struct flame *flame);

/* Adds the stacks of a profile that keeps them, and with commands has DIMENSION_COMM. `aliases` may be NULL.
 * The caller frees the result: the innermost node of each entry. */
ALLOCATES u32 *flame_add_profile(struct flame *flame, const struct profile *profile,
                                 const struct binary_aliases *aliases);

/* Every node just before its callees, which go by name. */
struct flame_walk {
    u32 *nodes;  /* in that order */
    u32 *places; /* by node: where it is in that order */
    u32 *depths; /* by node: 0 for a root */
};

void flame_walk_init(struct flame_walk *walk, const struct flame *flame);
void flame_walk_deinit(struct flame_walk *walk);

/* One event's samples in each node, once all profiles have been added. The caller frees them. */
ALLOCATES struct sampled *flame_weigh(const struct flame *flame, const struct profile *profile,
                                      const u32 *node_of_entry, u32 event);

/* Adds to each node's samples those of its callees, and returns the sum of all. */
struct sampled flame_add_up(const struct flame *flame, struct sampled *weights);

static inline const struct flame_function *flame_function_of(const struct flame *flame, u32 node)
{
    return &flame->functions.items[flame->tree.items[node].item];
}
