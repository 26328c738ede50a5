/* A table's rows as a grid with perf's columns, for the text of a report and for the terminal interface. It
 * borrows the table and the rows, and must not be moved. */
#pragma once

#include "render/grid/grid.h"
#include "render/report/layout.h"

struct report_columns {
    struct grid grid;
    const struct table *table;
    const struct row *rows;
    VECTOR(struct column_origin) origins; /* of each column of the grid */
    size_t longest_name;                  /* of a function, beyond which it is shortened; or 0 */
};

/* Makes the columns wide enough for the first `fitted_count` rows. */
void report_columns_init(struct report_columns *columns, const struct table *table,
                         const struct report_layout *layout, const struct row *rows, size_t count,
                         size_t fitted_count);
void report_columns_deinit(struct report_columns *columns);
