/* What a report is to show of its tables, in any format or on the screen. */
#pragma once

#include "views/stacks/call_tree.h"

enum column_kind {
    COLUMN_CHILDREN,
    COLUMN_OVERHEAD,
    COLUMN_KERNEL,
    COLUMN_USER,
    COLUMN_SAMPLES,
    COLUMN_PERIOD,
    COLUMN_METRICS,
    COLUMN_BOTTLENECK,
    COLUMN_KEY,

    /* A shape adds these by itself. */
    COLUMN_LEVELS, /* all the keys of a hierarchy */
    COLUMN_SHARE,
    COLUMN_ROLE,
};

struct column {
    enum column_kind kind;
    size_t key;                  /* its place among the sort keys */
    const struct metric *metric; /* the only one to show, or NULL for all that have values */
};

struct graph_style {
    enum { GRAPH_NONE, GRAPH_ABSOLUTE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED } kind;
    enum tree_direction direction;
    enum column_kind value; /* overhead, samples or period */
    double threshold;       /* in percent */
    u32 line_limit;         /* for each row; or 0 */
};

struct report_layout {
    enum { SHAPE_FLAT, SHAPE_HIERARCHY, SHAPE_PEEK } shape;
    const struct id_list *peeked; /* the functions of a peek; borrowed */

    VECTOR(struct column) columns;
    struct text_list captions;    /* what stands in for a column that has only one value */
    const struct id_list *widths; /* of the first columns, with 0 for one that is fitted; borrowed, or NULL */
    struct graph_style graph;
    double percent_limit;
    bool limits_by_any_member; /* a row may reach the limit in any member, and not only in the one that sorts
                                */
    u32 row_limit;             /* for each table; or 0 */
    const char *separator;     /* in place of padding, or NULL */
    size_t longest_name;       /* of a function, beyond which it is shortened; or 0 */
    bool is_tight;             /* numbers and metrics get only the room that they fill */
    bool splits_columns;       /* each member, and each key of a hierarchy, has its own heading */
    bool shows_nanoseconds;
    bool quiet; /* rows only */
};

static inline void report_layout_deinit(struct report_layout *layout)
{
    vector_deinit(&layout->columns);
    text_list_deinit(&layout->captions);
}
