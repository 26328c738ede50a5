/* Stacks as one tree of names: the model behind flame graphs and most exports. Addresses are gone from it, so
 * the stacks of two recordings can share it. Zero is the empty tree. It borrows the binaries. */
#pragma once

#include "profile/profile.h"

enum flame_kind { FLAME_CODE, FLAME_INLINED, FLAME_CUT, FLAME_COMMAND };

struct flame_function {
    const char *name;
    const struct binary *binary; /* NULL where it is no code */
    enum flame_kind kind;
};

struct flame_node {
    u32 caller; /* a lower node, or NO_ID */
    u32 function;
    u32 depth;        /* 0 for a root */
    u32 first_callee; /* or 0. Most have no other, so only the others are in the index. */
};

struct flame {
    bool with_commands; /* the name of the thread is the root of each stack */
    bool across_builds; /* names lose what a compiler has added to them */
    MAP(struct flame_node) nodes;
    MAP(struct flame_function) functions;
    struct string_table names;
};

void flame_deinit(struct flame *flame);

/* Adds the stacks of a profile with DETAIL_STACK. The caller frees the result: the innermost node of each
 * entry. */
ALLOCATES u32 *flame_add_profile(struct flame *flame, struct profile *profile);

/* Every node just before its callees, which go by name. The caller frees them. */
ALLOCATES u32 *flame_walk(const struct flame *flame);

/* One event's samples in each node, once all profiles have been added. The caller frees them. */
ALLOCATES struct sampled *flame_weigh(const struct flame *flame, const struct profile *profile,
                                      const u32 *node_of_entry, u32 event);

/* Adds to each node's samples those of its callees, and returns the sum of all. */
struct sampled flame_add_up(const struct flame *flame, struct sampled *weights);

static inline const struct flame_function *flame_function_of(const struct flame *flame, u32 node)
{
    return &flame->functions.items[flame->nodes.items[node].function];
}
