/* What people are shown of a difference, as text or as Markdown: a title, and for each table a legend and a
 * grid. Nothing here is escaped yet. */
#pragma once

#include "render/diff/difference.h"
#include "render/grid/grid.h"

/* The caller frees it. */
ALLOCATES char *difference_title(const struct difference_report *report);

void difference_make_legend(const struct difference *difference, double percent_limit,
                            struct text_list *legend);

struct difference_row_list {
    VECTOR_OF(const struct difference_row *);
};

void difference_row_list_deinit(struct difference_row_list *rows);

/* Whether any of the changes that it is shown with is clear. */
bool difference_row_is_clear(const struct difference *difference, const struct difference_row *row);

enum difference_layout {
    LAYOUT_TERMINAL, /* names come last, where their length moves nothing */
    LAYOUT_DOCUMENT, /* names come first, and a change is also given as a percentage of the old count */
};

void difference_fill_grid(struct grid *grid, const struct difference *difference,
                          const struct difference_row_list *rows, enum difference_layout layout);
