/* Copies of the rows that a layout lets through, in the layout's shape, each with its call tree if one is to
 * be shown. They borrow the table. */
#pragma once

#include "render/report/layout.h"
#include "views/hierarchy.h"
#include "views/peek.h"

struct shown_rows {
    struct outline outline;
    VECTOR(struct call_node) trees; /* a tree that is not to be shown has no weights */
    size_t left_out;                /* how many rows the layout's limits have kept back */

    /* What the rows of those shapes point into. */
    struct hierarchy hierarchy;
    struct peek peek;
};

void shown_rows_init(struct shown_rows *shown, struct table *table, const struct report_layout *layout);
void shown_rows_deinit(struct shown_rows *shown);

/* Whether a row of a hierarchy is followed by at least one of its parts. */
bool shown_rows_has_part(const struct shown_rows *shown, size_t row);
