/* A report as text in perf's layout. */
#include "render/grid/text.h"
#include "base/io/escape.h"
#include "base/threads/pieces.h"
#include "render/grid/separated.h"
#include "render/metric.h"
#include "render/report/columns.h"
#include "render/report/graph.h"
#include "render/report/legend.h"
#include "render/report/report.h"

enum { LEVEL_INDENT = 3 };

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
        output_format(output, " in %llu sample%s", total.samples, plural(total.samples));
        if (table->shows_one_member)
            output_text(output, "; --group-sort-idx N shows another event");
        else if (table->events.count > 1)
            output_format(output, ", column %zu%s", i, is_sorted_by_member(table, i) ? " (sorted)" : "");
        output_char(output, '\n');
    }
}

static void write_time_totals(const struct table *table, struct output *output)
{
    AUTO_FREE char *totals = report_time_totals(table);
    output_format(output, "# %s\n", totals);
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

static void write_preamble(const struct table *table, const struct shown_rows *shown,
                           const struct report_layout *layout, struct output *output)
{
    write_title(table, output);
    if (profile_settings(table->profile)->weighs_by_latency)
        write_latency_totals(table, output);
    else if (table->total_time != NO_ID)
        write_time_totals(table, output);
    else
        write_totals(table, output);
    SCOPED(text_list) legend = {0};
    report_legend_add(&legend, table, shown, layout);
    legend_write(&legend, output);
}

/* The headings of a hierarchy stand over its last level, and one rule runs under all its numbers. */
static void write_headings_of_levels(const struct grid *grid, size_t deepest_indent, struct output *output)
{
    struct grid_column *keys = vector_last(&grid->columns);
    size_t numbers_width = deepest_indent;
    output_char(output, '#');
    output_repeat(output, ' ', deepest_indent + 1);
    for (const struct grid_column *column = grid->columns.items; column < keys; column++) {
        size_t width = grid_column_width(column) + (column == grid->columns.items ? 0 : column->gap);
        output_padded(output, column->heading, (int)width);
        numbers_width += width;
    }
    output_text(output, "  ");
    output_escaped(output, keys->heading);
    output_text(output, "\n# ");
    output_repeat(output, '.', numbers_width);
    output_text(output, "  ");
    output_repeat(output, '.', MIN(keys->width, LONGEST_LAST_RULE));
}

static void write_headings(const struct grid *grid, size_t deepest_indent, const char *separator,
                           struct output *output)
{
    output_text(output, "#\n");
    if (separator) {
        output_text(output, "# ");
        grid_write_separated_headings(grid, (struct separation){separator, SEPARATE_AS_PERF}, output);
        return;
    }
    if (deepest_indent) {
        write_headings_of_levels(grid, deepest_indent, output);
    } else {
        grid_write_headings(grid, "#", output);
        output_char(output, '\n');
        grid_write_rule(grid, "#", output);
    }
    output_text(output, "\n#\n");
}

static void write_row(struct grid *grid, struct grid_line *line, size_t row, const char *separator,
                      bool has_colour, struct output *output)
{
    if (separator) {
        grid_write_separated_row(grid, row, (struct separation){separator, SEPARATE_AS_PERF}, output);
        return;
    }
    grid_write_next_row(grid, line, row, has_colour, output);
    output_char(output, '\n');
}

/* It stands where the keys of the parts would. */
static void write_lack_of_parts(const struct grid *grid, size_t level, double percent_limit,
                                struct output *output)
{
    size_t indent = LEVEL_INDENT * (level + 1);
    FOR_EACH (column, &grid->columns)
        indent += column->gap + (column == vector_last(&grid->columns) ? 0 : grid_column_width(column));
    output_repeat(output, ' ', indent);
    output_format(output, "no entry >= %.2f%%\n", percent_limit);
}

struct row_writer {
    const struct grid *grid;
    const struct table *table;
    const struct shown_rows *shown;
    const struct report_layout *layout;
    bool has_colour;
    const u32 *bounds; /* of the pieces */
};

/* Rows, their functions and the names of those all lie in other orders than that of the table. */
static ALWAYS_INLINE void fetch_ahead(const struct table *table, const struct outline *outline, size_t row)
{
    enum { FAR = 8, NEAR = 4 };
    const struct row *rows = outline->rows.items + row;
    if (row + FAR >= outline->rows.count || rows[FAR].frame == NO_ID || rows[NEAR].frame == NO_ID)
        return;
    __builtin_prefetch(rows[FAR].values);
    __builtin_prefetch(row_weights(&rows[FAR]));
    __builtin_prefetch(code_function_in(table->code, rows[FAR].frame));
    __builtin_prefetch(code_function_in(table->code, rows[NEAR].frame)->name);
}

static void write_piece(void *context, size_t piece, struct output *text)
{
    const struct row_writer *writer = context;
    const struct report_layout *layout = writer->layout;
    const struct outline *outline = &writer->shown->outline;
    SCOPED(grid) grid = grid_borrow(writer->grid);
    SCOPED(grid_line) line = {0};
    for (size_t i = writer->bounds[piece]; i < writer->bounds[piece + 1]; i++) {
        fetch_ahead(writer->table, outline, i);
        const struct row_place *place = outline_place(outline, i);
        if (i > 0 && place->section != outline_place(outline, i - 1)->section)
            output_char(text, '\n');
        if (place->level)
            output_repeat(text, ' ', LEVEL_INDENT * (size_t)place->level);
        write_row(&grid, &line, i, layout->separator, writer->has_colour, text);
        if (place->has_parts && !shown_rows_has_part(writer->shown, i) && !layout->separator &&
            layout->percent_limit > 0)
            write_lack_of_parts(&grid, place->level, layout->percent_limit, text);
        struct call_node *tree = shown_rows_tree(writer->shown, i);
        if (tree) {
            graph_write(tree, writer->table, &layout->graph, text);
            call_node_deinit(tree);
        }
    }
}

static void write_rows(const struct grid *grid, const struct table *table, const struct shown_rows *shown,
                       const struct report_layout *layout, struct output *output)
{
    SCOPED(id_list) bounds = {0};
    shown_rows_cut(shown, &bounds);
    struct row_writer writer = {grid, table, shown, layout, output_wants_colour(output), bounds.items};
    output_parallel_pieces(output, bounds.count - 1, write_piece, &writer);
}

static void write_table(struct table *table, const struct report_layout *layout, struct output *output)
{
    SCOPED(shown_rows) shown;
    shown_rows_init(&shown, table, layout);
    SCOPED(report_columns) columns;
    /* A program that reads the text gets whole names. */
    enum { LONGEST_NAME_ON_TERMINAL = 80 };
    struct report_layout fitted = *layout;
    fitted.longest_name = output_is_terminal(output) ? LONGEST_NAME_ON_TERMINAL : 0;
    report_columns_init(&columns, table, &fitted, &shown.outline, shown.outline.rows.count);

    /* Keys stay clear of the numbers of deeper levels. */
    size_t deepest_indent =
        layout->shape == SHAPE_HIERARCHY ? LEVEL_INDENT * (shown.hierarchy.level_count - 1) : 0;
    if (deepest_indent)
        vector_last(&columns.grid.columns)->gap += deepest_indent;
    if (!layout->quiet) {
        write_preamble(table, &shown, layout, output);
        write_headings(&columns.grid, deepest_indent, layout->separator, output);
    }
    write_rows(&columns.grid, table, &shown, layout, output);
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
