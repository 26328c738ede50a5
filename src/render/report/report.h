/* A report's tables as text in perf's layout, as CSV, or as JSON. */
#pragma once

#include "views/call_tree.h"

enum column_kind {
    COLUMN_CHILDREN,
    COLUMN_OVERHEAD,
    COLUMN_SAMPLES,
    COLUMN_PERIOD,
    COLUMN_METRICS,
    COLUMN_KEY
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
    VECTOR(struct column) columns;
    struct text_list captions; /* what stands in for a column that has only one value */
    struct graph_style graph;
    double percent_limit;
    u32 row_limit;         /* for each table; or 0 */
    const char *separator; /* in place of padding, or NULL */
    bool is_tight;         /* numbers and metrics get only the room that they fill */
    bool quiet;            /* rows only */
};

static inline void report_layout_deinit(struct report_layout *layout)
{
    vector_deinit(&layout->columns);
    text_list_deinit(&layout->captions);
}

struct report {
    const struct table_list *tables;
    const struct report_layout *layout;
    const struct profile *profile;
    const struct notes *notes;
};

void report_write_text(const struct report *report, struct output *output);
void report_write_csv(const struct report *report, struct output *output);
void report_write_json(const struct report *report, struct output *output);

/* Copies of the rows that the layout lets through, each with its call tree if one is to be shown. */
struct shown_rows {
    VECTOR_OF(struct row);
    VECTOR(struct call_node) trees; /* a tree that is not to be shown has no weights */
};

void shown_rows_init(struct shown_rows *shown, struct table *table, const struct report_layout *layout);
void shown_rows_deinit(struct shown_rows *shown);

/* Writes the call tree of one row, below it. */
void graph_write(struct call_node *top, struct table *table, const struct graph_style *style,
                 struct output *output);

/* Whether a node has the share that a style asks for: of its parent in a fractal, and else of all. */
bool graph_shows(const struct table *table, const struct graph_style *style, const struct call_node *parent,
                 const struct call_node *node);
