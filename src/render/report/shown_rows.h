/* Copies of the rows that a layout lets through, each with its call tree if one is to be shown. They borrow
 * the table. */
#pragma once

#include "render/report/layout.h"

struct shown_rows {
    VECTOR_OF(struct row);
    VECTOR(struct call_node) trees; /* a tree that is not to be shown has no weights */
};

void shown_rows_init(struct shown_rows *shown, struct table *table, const struct report_layout *layout);
void shown_rows_deinit(struct shown_rows *shown);
