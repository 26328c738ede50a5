#include "base/io/escape.h"
#include "render/grid.h"
#include "render/metric.h"

enum { LONGEST_RULE = 100 };

struct page {
    struct grid grid;
    const struct report_layout *layout;
    struct output *output;
    bool has_colour;
};

static void page_deinit(struct page *page)
{
    grid_deinit(&page->grid);
}

static void write_headings(struct page *page)
{
    struct output *output = page->output;
    const char *separator = page->layout->separator;
    output_text(output, "#\n# ");
    FOR_EACH (column, &page->grid.columns) {
        bool is_first = column == page->grid.columns.items,
             is_last = column == vector_last(&page->grid.columns);
        int width = separator ? 0 : (int)(column->width * column->cells);
        for (size_t i = 0; i < (separator ? column->cells : 1); i++) {
            output_text(output, is_first && !i ? "" : separator ? separator : "  ");
            output_padded(output, column->heading, column->kind != COLUMN_KEY ? width : is_last ? 0 : -width);
        }
    }
    output_text(output, separator ? "\n" : "\n#");
    FOR_EACH (column, &page->grid.columns) {
        if (separator)
            return;
        size_t width = column->width * column->cells;
        output_text(output, column == page->grid.columns.items ? " " : "  ");
        output_repeat(output, '.',
                      column == vector_last(&page->grid.columns) ? MIN(width, LONGEST_RULE) : width);
    }
    output_text(output, "\n#\n");
}

/* As in perf, a separator inside a name becomes a dot. */
static void write_separated_row(struct page *page, const struct row *row)
{
    const char *separator = page->layout->separator;
    FOR_EACH (column, &page->grid.columns) {
        for (size_t i = 0; i < column->cells; i++) {
            SCOPED(output) cell = {0};
            output_escaped(&cell, grid_cell(&page->grid, column, row, i));
            for (char *found = (char *)output_peek(&cell); (found = strstr(found, separator)); found++)
                *found = *separator == '.' ? '_' : '.';
            output_format(page->output, "%s%s", column == page->grid.columns.items && !i ? "" : separator,
                          cell.bytes + strspn(cell.bytes, " "));
        }
    }
    output_char(page->output, '\n');
}

static void write_row(struct page *page, const struct row *row)
{
    struct output *output = page->output;
    FOR_EACH (column, &page->grid.columns) {
        int width = column->kind != COLUMN_KEY                   ? (int)column->width
                    : column == vector_last(&page->grid.columns) ? 0
                                                                 : -(int)column->width;
        output_text(output, "  ");
        for (size_t i = 0; i < column->cells; i++) {
            double percent = page->has_colour ? grid_percent(&page->grid, column, row, i) : 0;
            output_text(output, percent < 0.5 ? "" : percent < 5 ? "\033[32m" : "\033[31m");
            output_padded(output, grid_cell(&page->grid, column, row, i), width);
            output_text(output, percent < 0.5 ? "" : "\033[0m");
        }
    }
    output_char(output, '\n');
}

static void write_title(const struct table *table, struct output *output)
{
    u64 samples = 0;
    for (size_t i = 0; i < table->events.count; i++)
        samples += table->totals[i].samples;
    const char *magnitude = " KMG";
    for (; samples > 1000 && magnitude[1]; magnitude++)
        samples /= 1000;
    output_format(output, "# Samples: %llu%c of event%s '", samples, *magnitude,
                  table->events.count > 1 ? "s" : "");

    if (table->is_group) {
        const char *name = event_group_of(profile_events(table->profile), table->events.items[0])->name;
        output_escaped(output, name ? name : "anon group");
        output_text(output, " { ");
    }
    for (size_t i = 0; i < table->events.count; i++) {
        output_text(output, i ? ", " : "");
        output_escaped(output, table_event(table, i)->name);
    }
    output_text(output, table->is_group ? " }'\n" : "'\n");
}

/* perf adds up a group's counts, nanoseconds and faults alike. Each event has its own line here. */
static void write_totals(const struct table *table, struct output *output)
{
    for (size_t i = 0; i < table->events.count; i++) {
        const struct event *event = table_event(table, i);
        struct weight total = table->totals[i];
        output_format(output, "# Event count (approx.): %llu %s", total.period,
                      event_counts_time(event) ? "ns" : "events");
        if (event->unit) {
            output_format(output, " (%.2f ", (double)total.period * event->scale);
            output_escaped(output, event->unit);
            output_char(output, ')');
        }
        output_text(output, " of ");
        output_escaped(output, event->name);
        output_format(output, " in %llu sample%s", total.samples, total.samples == 1 ? "" : "s");
        if (table->events.count > 1)
            output_format(output, ", column %zu%s", i,
                          i == table->ordering.member && table->ordering.kind < ORDER_BY_KEYS ? " (sorted)"
                                                                                              : "");
        output_char(output, '\n');
    }
}

static void write_table(const struct report *report, struct table *table, struct output *output)
{
    const struct report_layout *layout = report->layout;
    SCOPED(shown_rows) rows;
    shown_rows_init(&rows, table, layout);
    SCOPED(page) page = {.layout = layout, .output = output, .has_colour = output_wants_colour(output)};
    grid_init(&page.grid, table, layout, rows.items, rows.count);
    if (!layout->quiet) {
        write_title(table, output);
        write_totals(table, output);
        SCOPED(text_list) legend = {0};
        FOR_EACH (row, &rows)
            estimates_explain(&legend, &table->metrics, row_metrics(row));
        if (legend.count && table->settings->with_children)
            text_list_add(
                &legend,
                "Metrics take in all that a row calls; --no-children gives those of its own samples");
        legend_write(&legend, output);
        write_headings(&page);
    }
    for (size_t i = 0; i < rows.count; i++) {
        (layout->separator ? write_separated_row : write_row)(&page, &rows.items[i]);
        if (rows.trees.items[i].weights)
            graph_write(&rows.trees.items[i], table, &layout->graph, output);
        call_node_deinit(&rows.trees.items[i]);
    }
}

void report_write_text(const struct report *report, struct output *output)
{
    if (!report->layout->quiet) {
        legend_write(&report->layout->captions, output);
        output_format(output, "# Total Lost Samples: %llu\n#\n",
                      sample_counts_lost(profile_sample_counts(report->profile)));
    }
    FOR_EACH (table, report->tables) {
        output_text(output, table == report->tables->items ? "" : "\n\n");
        write_table(report, table, output);
    }
}
