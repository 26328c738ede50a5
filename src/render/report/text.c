/* A report as text in perf's layout. */
#include "render/grid/text.h"
#include "base/io/escape.h"
#include "render/bottleneck.h"
#include "render/duration.h"
#include "render/grid/separated.h"
#include "render/metric.h"
#include "render/report/columns.h"
#include "render/report/graph.h"
#include "render/report/report.h"
#include "render/report/shown_rows.h"

/* As in "12K", or "950 ". */
static void write_rough_count(u64 count, struct output *output)
{
    const char *magnitude = " KMG";
    while (count > 1000 && magnitude[1]) {
        count /= 1000;
        magnitude++;
    }
    output_format(output, "%llu%c", count, *magnitude);
}

static void write_event_names(const struct table *table, struct output *output)
{
    if (table->is_group) {
        const char *name = event_group_of(profile_events(table->profile), table->events.items[0])->name;
        output_escaped(output, name ? name : "anon group");
        output_text(output, " { ");
    }
    for (size_t i = 0; i < table->events.count; i++) {
        if (i > 0)
            output_text(output, ", ");
        output_escaped(output, table_event(table, i)->name);
    }
    if (table->is_group)
        output_text(output, " }");
}

static void write_title(const struct table *table, struct output *output)
{
    output_text(output, "# Samples: ");
    write_rough_count(table_sample_count(table), output);
    output_text(output, table->events.count > 1 ? " of events '" : " of event '");
    write_event_names(table, output);
    output_text(output, "'\n");
}

static bool is_sorted_by_member(const struct table *table, size_t member)
{
    struct ordering ordering = table->ordering;
    return member == ordering.member && ordering.kind != ORDER_BY_KEYS && ordering.kind != ORDER_BY_METRIC;
}

/* perf adds up a group's counts, nanoseconds and faults alike. Each event has its own line here. */
static void write_totals(const struct table *table, struct output *output)
{
    for (size_t i = 0; i < table_shown_count(table); i++) {
        size_t member = table_shown_member(table, i);
        const struct event *event = table_event(table, member);
        struct weight total = table->totals[member];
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
        if (table->shows_one_member)
            output_text(output, "; --group-sort-idx N shows another event");
        else if (table->events.count > 1)
            output_format(output, ", column %zu%s", i, is_sorted_by_member(table, i) ? " (sorted)" : "");
        output_char(output, '\n');
    }
}

static void write_time_totals(const struct table *table, struct output *output)
{
    output_format(
        output, "# Time of all threads: %s on the CPU + %s off it = %s. Every percentage is of that total.\n",
        duration_text(table->totals[0].period).text, duration_text(table->totals[1].period).text,
        duration_text(table->totals[table->total_time].period).text);
}

static void write_latency_totals(const struct table *table, struct output *output)
{
    output_text(output, "# Total weight :");
    for (size_t i = 0; i < table->events.count; i++)
        output_format(output, " %llu", table->totals[i].period);
    output_text(output, "\n# Sort order   :");
    const struct sort_key_list *keys = &table->settings->keys;
    FOR_EACH_KEY (key, keys)
        output_format(output, "%c%s", key == keys->items ? ' ' : ',', key->dimension->name);
    output_char(output, '\n');
}

static void write_legend(const struct table *table, const struct shown_rows *rows, struct output *output)
{
    SCOPED(text_list) legend = {0};
    FOR_EACH (row, rows)
        estimates_explain(&legend, &table->metrics, row_metrics(row), ESTIMATE_SIGN);
    bottleneck_explain(&legend, table);
    if (profile_settings(table->profile)->weighs_by_wall_time)
        text_list_add(&legend, "Each sample's period is divided by the number of threads that were running");
    if (legend.count && table->settings->with_children)
        text_list_add(&legend,
                      "Metrics take in all that a row calls; --no-children gives those of its own samples");
    legend_write(&legend, output);
}

static void write_headings(const struct grid *grid, const char *separator, struct output *output)
{
    output_text(output, "#\n");
    if (separator) {
        output_text(output, "# ");
        grid_write_separated_headings(grid, (struct separation){separator, SEPARATE_AS_PERF}, output);
        return;
    }
    grid_write_headings(grid, "#", output);
    output_char(output, '\n');
    grid_write_rule(grid, "#", output);
    output_text(output, "\n#\n");
}

static void write_row(struct grid *grid, size_t row, const char *separator, bool has_colour,
                      struct output *output)
{
    if (separator) {
        grid_write_separated_row(grid, row, (struct separation){separator, SEPARATE_AS_PERF}, output);
        return;
    }
    grid_write_row(grid, row, has_colour, output);
    output_char(output, '\n');
}

static void write_table(struct table *table, const struct report_layout *layout, struct output *output)
{
    SCOPED(shown_rows) rows;
    shown_rows_init(&rows, table, layout);
    SCOPED(report_columns) columns;
    /* A program that reads the text gets whole names. */
    enum { LONGEST_NAME_ON_TERMINAL = 80 };
    struct report_layout fitted = *layout;
    fitted.longest_name = output_is_terminal(output) ? LONGEST_NAME_ON_TERMINAL : 0;
    report_columns_init(&columns, table, &fitted, rows.items, rows.count, rows.count);
    if (!layout->quiet) {
        write_title(table, output);
        if (profile_settings(table->profile)->weighs_by_latency)
            write_latency_totals(table, output);
        else if (table->total_time != NO_ID)
            write_time_totals(table, output);
        else
            write_totals(table, output);
        write_legend(table, &rows, output);
        write_headings(&columns.grid, layout->separator, output);
    }
    bool has_colour = output_wants_colour(output);
    for (size_t i = 0; i < rows.count; i++) {
        struct call_node *tree = &rows.trees.items[i];
        write_row(&columns.grid, i, layout->separator, has_colour, output);
        if (tree->weights)
            graph_write(tree, table, &layout->graph, output);
        call_node_deinit(tree);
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
        if (table != report->tables->items)
            output_text(output, "\n\n");
        write_table(table, report->layout, output);
    }
}
