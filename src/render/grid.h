/* The cells of a table's rows and their widths, for the text of a report and for the terminal interface. */
#pragma once

#include "render/report/report.h"

/* One heading, over a cell for each member, a metric or a key. */
struct grid_column {
    enum column_kind kind;
    size_t index; /* of the key, or of the table's metric */
    const char *heading;
    size_t width; /* of each cell */
    size_t cells;
};

struct grid {
    const struct table *table;
    VECTOR(struct grid_column) columns;
    struct output cell;
    bool is_tight;
};

/* Makes the columns wide enough for these rows. */
void grid_init(struct grid *grid, const struct table *table, const struct report_layout *layout,
               const struct row *rows, size_t count);
void grid_deinit(struct grid *grid);

/* A cell's text, not yet escaped or padded, valid until the next call. */
const char *grid_cell(struct grid *grid, const struct grid_column *column, const struct row *row,
                      size_t member);

/* The share that a cell shows, or 0 if it shows something else. */
double grid_percent(const struct grid *grid, const struct grid_column *column, const struct row *row,
                    size_t member);
