/* What people are shown of a difference, as text or as Markdown: a title, and for each table a legend and a
 * grid. Nothing here is escaped yet. */
#pragma once

#include "render/diff/difference.h"
#include "render/grid/grid.h"

enum difference_layout {
    LAYOUT_TERMINAL, /* names come last, where their length moves nothing; what would not fit goes below a row
                      */
    LAYOUT_DOCUMENT, /* names come first, and a change is also given as a percentage of the old count */
};

/* The caller frees it. */
ALLOCATES char *difference_title(const struct difference_report *report);

void difference_make_legend(const struct difference *difference, double percent_limit,
                            enum difference_layout layout, struct text_list *legend);

struct difference_row_list {
    VECTOR_OF(const struct difference_row *);
};

void difference_row_list_deinit(struct difference_row_list *rows);

/* Adds the rows that reach the limit, in order: to `clear` if any of the changes that they are shown with is
 * clear, and else to `others`. */
void difference_sort_out_rows(const struct difference *difference, double percent_limit,
                              struct difference_row_list *clear, struct difference_row_list *others);

void difference_fill_grid(struct grid *grid, const struct difference *difference,
                          const struct difference_row_list *rows, enum difference_layout layout);
