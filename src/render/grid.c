#include "render/grid.h"

#include "base/io/escape.h"
#include "render/metric.h"

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12 };

double grid_percent(const struct grid *grid, const struct grid_column *column, const struct row *row,
                    size_t member)
{
    if (column->kind != COLUMN_CHILDREN && column->kind != COLUMN_OVERHEAD)
        return 0;
    return table_percent(grid->table, member,
                         (column->kind == COLUMN_CHILDREN ? row->children : row->self)[member]);
}

const char *grid_cell(struct grid *grid, const struct grid_column *column, const struct row *row,
                      size_t member)
{
    const struct table *table = grid->table;
    struct output *cell = &grid->cell;
    cell->size = 0;
    if (column->kind == COLUMN_KEY)
        dimension_write_label(table_dimension(table, column->index), profile_value_names(table->profile),
                              row->values[column->index], cell);
    else if (column->kind == COLUMN_METRICS)
        estimate_write(cell, table->metrics.items[column->index].metric, &row_metrics(row)[column->index]);
    else if (column->kind == COLUMN_SAMPLES || column->kind == COLUMN_PERIOD)
        output_decimal(
            cell, column->kind == COLUMN_SAMPLES ? row->self[member].samples : row->self[member].period, 0);
    else
        output_percent(cell, grid_percent(grid, column, row, member));
    return output_peek(cell);
}

static void add_column(struct grid *grid, struct grid_column column, const struct row *rows, size_t count)
{
    bool is_number = column.kind < COLUMN_METRICS;
    column.cells = is_number ? grid->table->events.count : 1;
    column.width = !is_number                     ? escaped_width(column.heading)
                   : column.kind < COLUMN_SAMPLES ? PERCENT_WIDTH
                                                  : COUNT_WIDTH;
    if (grid->is_tight && column.kind != COLUMN_KEY)
        column.width = MIN(column.width, PERCENT_WIDTH);
    /* A number keeps a space before it, as the members' stand close together. */
    for (size_t row = 0; row < count && column.kind >= COLUMN_SAMPLES; row++) {
        for (size_t member = 0; member < column.cells; member++) {
            size_t needed = escaped_width(grid_cell(grid, &column, &rows[row], member)) + is_number;
            column.width = MAX(column.width, needed);
        }
    }
    vector_push(&grid->columns, column);
}

void grid_init(struct grid *grid, const struct table *table, const struct report_layout *layout,
               const struct row *rows, size_t count)
{
    const char *const headings[] = {"Children", table->settings->with_children ? "Self" : "Overhead",
                                    "Samples", "Period"};
    *grid = (struct grid){.table = table, .is_tight = layout->is_tight};
    FOR_EACH (column, &layout->columns) {
        const char *heading = column->kind == COLUMN_KEY ? table->settings->keys.items[column->key].heading
                              : column->kind < COLUMN_METRICS ? headings[column->kind]
                                                              : NULL;
        /* Nothing lines up after the last column, so a long table need not be measured for it. */
        if (heading)
            add_column(grid, (struct grid_column){column->kind, column->key, .heading = heading}, rows,
                       column == vector_last(&layout->columns) && column->kind == COLUMN_KEY ? MIN(count, 256)
                                                                                             : count);
        for (size_t i = 0; column->kind == COLUMN_METRICS && i < table->metrics.count; i++) {
            const struct binding *binding = &table->metrics.items[i];
            if (!binding->withheld && (!column->metric || column->metric == binding->metric))
                add_column(grid, (struct grid_column){COLUMN_METRICS, i, .heading = binding->metric->name},
                           rows, count);
        }
    }
}

void grid_deinit(struct grid *grid)
{
    vector_deinit(&grid->columns);
    output_deinit(&grid->cell);
}
