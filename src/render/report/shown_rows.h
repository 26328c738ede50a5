/* The rows that a layout lets through, in the layout's shape, each with its call tree if one is to
 * be shown. They borrow the table. */
#pragma once

#include "render/report/layout.h"
#include "views/table/hierarchy.h"
#include "views/table/peek.h"

struct shown_rows {
    struct outline outline;
    MAP(struct call_node) trees; /* by the place of the row */
    size_t left_out;             /* how many rows the layout's limits have kept back */

    /* What the rows of those shapes point into. */
    struct hierarchy hierarchy;
    struct peek peek;
};

void shown_rows_init(struct shown_rows *shown, struct table *table, const struct report_layout *layout);
void shown_rows_deinit(struct shown_rows *shown);

/* Whether a row of a hierarchy is followed by at least one of its parts. */
bool shown_rows_has_part(const struct shown_rows *shown, size_t row);

/* NULL for a row that is shown without one. */
static inline struct call_node *shown_rows_tree(const struct shown_rows *shown, size_t row)
{
    return map_find(&shown->trees, 0, row);
}

/* Cuts the rows into pieces for output_parallel_pieces. Adds the row at which each starts, and then their
 * number.
 */
void shown_rows_cut(const struct shown_rows *shown, struct id_list *bounds);
