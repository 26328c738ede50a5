/* A table's rows as a grid with perf's columns, for the text of a report, Markdown and the terminal
 * interface. It borrows the table and the outline, and must not be moved. */
#pragma once

#include "render/grid/grid.h"
#include "render/report/layout.h"
#include "views/table/outline.h"

struct report_columns {
    struct grid grid;
    const struct table *table;
    const struct outline *outline;
    VECTOR(struct column_origin) origins; /* of each column of the grid */
    size_t longest_name;                  /* of a function, beyond which it is shortened; or 0 */
    size_t level_indent;                  /* of the keys of a hierarchy, for each level */
    bool shows_nanoseconds;
    size_t key_widths[DIMENSION_LIMIT]; /* of those that have another after them in their level */
};

/* Makes the columns wide enough for the first `fitted_count` rows. */
void report_columns_init(struct report_columns *columns, const struct table *table,
                         const struct report_layout *layout, const struct outline *outline,
                         size_t fitted_count);
void report_columns_deinit(struct report_columns *columns);

/* As in "caller". */
const char *row_role_name(enum row_role role);
