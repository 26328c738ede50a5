/* The calls that lead to a row of a table, or from it, with every member's weight on each node. A node's
 * children are worked out when they are first wanted, so a tree costs only as much as is shown. Each tree
 * is for one thread at a time. */
#pragma once

#include "views/table/table.h"

enum tree_direction {
    TOWARDS_CALLERS,
    TOWARDS_CALLEES,
    /* perf's "caller" order: towards the callees, but a row's own samples show the whole way from the root.
     */
    FROM_THE_ROOT,
};

struct call_node {
    u32 function;           /* NO_ID for the top, whose children are where the ways start */
    u32 frame;              /* one of those that it holds; NO_ID for the top */
    struct weight *weights; /* one for each event of the table */
    VECTOR(struct call_node) children;
    VECTOR(struct walk) walks; /* the stacks that pass through, until it is expanded */
    bool is_open;              /* for a view that folds */
};

/* Starts the tree of each of some rows, in one pass over the stacks. `tops` has room for them. */
void call_trees_init(struct call_node *tops, const struct table *table, const struct row *rows, size_t count,
                     enum tree_direction direction);
void call_node_deinit(struct call_node *node);

/* Makes its children, the heaviest first, if that has not been done. */
void call_node_expand(struct call_node *node, const struct table *table);

/* Where in its function a node's frame is, as in "parser.c:12"; or NULL if the table's trees do not say. */
const char *call_place(const struct table *table, u32 frame);

static inline bool call_node_has_children(const struct call_node *node)
{
    return node->walks.count || node->children.count;
}
