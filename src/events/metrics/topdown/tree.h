/* The top-down metrics among some bindings as trees, and the bottleneck of each. There is a tree for each
 * kind of core, cgroup and set of modifiers. A forest borrows nothing, and any thread may read it. */
#pragma once

#include "events/metrics/together.h"

/* Level 1 gives each bottleneck its colour. */
enum bottleneck_kind {
    BOTTLENECK_NONE,
    BOTTLENECK_RETIRING,
    BOTTLENECK_SPECULATION,
    BOTTLENECK_FRONTEND,
    BOTTLENECK_BACKEND,
    BOTTLENECK_OTHER,
};

/* Retiring is the bottleneck only above MOSTLY_RETIRING, and any other part only from LEAST_LOSS on. */
#define MOSTLY_RETIRING 0.7
#define LEAST_LOSS 0.1

struct topdown_node {
    u32 binding;
    u32 group;                 /* of its first event, or NO_ID */
    u32 parent;                /* an earlier node, or NO_ID at level 1 */
    enum bottleneck_kind kind; /* of the part at level 1 that it belongs to */
};

/* Each node comes just before its parts. */
struct topdown_tree {
    VECTOR_OF(struct topdown_node);
};

struct topdown_forest {
    VECTOR_OF(struct topdown_tree);
};

void topdown_forest_init(struct topdown_forest *forest, const struct binding_list *bindings,
                         const struct event_list *events);
void topdown_forest_deinit(struct topdown_forest *forest);

/* From level 1 down, the greatest part for as long as it leads the next by more than their errors. Returns
 * the last such node, or NULL. `estimates` has one for each binding. */
const struct topdown_node *topdown_bottleneck(const struct topdown_tree *tree,
                                              const struct estimate *estimates);

/* The same from the bindings' own values, which are of counts. It passes over parts that are at odds. */
const struct topdown_node *topdown_bottleneck_of_counts(const struct topdown_tree *tree,
                                                        const struct binding_list *bindings);

/* Each share is true of the time that its own group saw. Where the parts of a whole come from several groups
 * and do not add up to it, the groups saw different work. `whole` is a node's place, or NO_ID for all the
 * slots. */
bool topdown_parts_are_at_odds(const struct topdown_tree *tree, const struct binding_list *bindings,
                               u32 whole);

/* Whether a binding is the bottleneck, which may be NULL, or a whole of which that is a part. */
bool topdown_leads_to(const struct topdown_tree *tree, u32 binding, const struct topdown_node *bottleneck);
