/* A difference as text: a legend and a grid for each table. */
#include "render/grid/text.h"
#include "render/diff/layout.h"
#include "render/metric.h"

static void write_table(const struct difference *difference, double percent_limit, struct output *output)
{
    SCOPED(text_list) legend = {0};
    difference_make_legend(difference, percent_limit, LAYOUT_TERMINAL, &legend);
    output_text(output, "#\n");
    legend_write(&legend, output);
    output_text(output, "#\n");

    SCOPED(difference_row_list) rows = {0};
    SCOPED(difference_row_list) unclear = {0};
    difference_sort_out_rows(difference, percent_limit, &rows, &unclear);
    FOR_EACH (row, &unclear)
        vector_push(&rows, *row);
    SCOPED(grid) grid = {0};
    difference_fill_grid(&grid, difference, &rows, LAYOUT_TERMINAL);
    grid_write_text(&grid, "#", output);
}

void difference_write_text(const struct difference_report *report, struct output *output)
{
    AUTO_FREE char *title = difference_title(report);
    legend_write_line(title, output);
    FOR_EACH (difference, report->tables)
        write_table(difference, report->percent_limit, output);
}
