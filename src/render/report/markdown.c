/* A report as Markdown, for a pull request: a heading, a table and a legend for each of its tables. */
#include "render/grid/markdown.h"
#include "render/duration.h"
#include "render/report/columns.h"
#include "render/report/legend.h"
#include "render/report/report.h"

enum { LONGEST_NAME = 120 };

static void write_title(const struct table *table, struct output *output)
{
    SCOPED(text_list) names = {0};
    for (size_t i = 0; i < table_shown_count(table); i++)
        text_list_add(&names, table_event(table, table_shown_member(table, i))->name);
    AUTO_FREE char *title = text_list_join(&names, ", ");
    markdown_write_line("### Profile of ", title, output);
    output_char(output, '\n');
}

/* The caller frees it. */
static char *total_text(const struct table *table, size_t member)
{
    u64 period = table->totals[member].period;
    if (profile_settings(table->profile)->weighs_by_latency)
        return text_format("a weight of %s", group_digits(period).text);
    if (event_counts_time(table_event(table, member)))
        return text_copy(duration_text(period).text);
    return text_format("%s events", group_digits(period).text);
}

static void add_totals(struct text_list *legend, const struct table *table)
{
    if (table->total_time != NO_ID) {
        vector_push(legend, report_time_totals(table));
        return;
    }
    for (size_t i = 0; i < table_shown_count(table); i++) {
        size_t member = table_shown_member(table, i);
        u64 samples = table->totals[member].samples;
        AUTO_FREE char *total = total_text(table, member);
        vector_push(legend, text_format("%s: %s in %s sample%s", table_event(table, member)->name, total,
                                        group_digits(samples).text, plural(samples)));
    }
}

static void write_legend(const struct table *table, const struct shown_rows *shown,
                         const struct report_layout *layout, struct output *output)
{
    SCOPED(text_list) legend = {0};
    FOR_EACH (caption, &layout->captions)
        text_list_add(&legend, *caption);
    add_totals(&legend, table);
    if (shown->left_out)
        vector_push(&legend, text_format("Left out: %s lighter row%s; --percent-limit 0 shows all",
                                         group_digits(shown->left_out).text, plural(shown->left_out)));
    report_legend_add(&legend, table, shown, layout);
    markdown_write_list(&legend, output);
}

static void write_table(struct table *table, const struct report_layout *layout, struct output *output)
{
    SCOPED(shown_rows) shown;
    shown_rows_init(&shown, table, layout);
    struct report_layout fitted = *layout;
    fitted.longest_name = LONGEST_NAME;
    fitted.splits_columns = true;
    SCOPED(report_columns) columns;
    report_columns_init(&columns, table, &fitted, &shown.outline, 0);
    if (!layout->quiet)
        write_title(table, output);
    grid_write_markdown(&columns.grid, output);
    output_char(output, '\n');
    if (!layout->quiet)
        write_legend(table, &shown, layout, output);
}

void report_write_markdown(const struct report *report, struct output *output)
{
    FOR_EACH (table, report->tables)
        write_table(table, report->layout, output);
    if (!report->layout->quiet)
        markdown_write_notes(report->notes, output);
}
