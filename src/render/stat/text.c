/* stat for people, in perf's layout, with each event's group beside its name. */
#include "base/io/escape.h"
#include "render/metric.h"
#include "render/stat/line.h"
#include "render/stat/topdown.h"

#include <math.h>

enum {
    VALUE_WIDTH = 18,
    UNIT_WIDTH = 4,
    NAME_WIDTH = 25,
    GROUP_WIDTH = 10,
    REMARK_WIDTH = 38,
    METRIC_WIDTH = 20
};

/* Negative for labels that stand on the left. */
static int label_width(const struct count_table *table, const struct count_row *row)
{
    enum { THREAD_WIDTH = 24, LEAST_WIDTH = 11 };
    return row->tid != -1 ? THREAD_WIDTH : -(int)MAX(table->widest_label, LEAST_WIDTH);
}

/* Starts a line with its time and its row, and returns the columns filled. */
static size_t write_prefix(struct output *output, const struct count_table *table,
                           const struct count_row *row)
{
    SCOPED(output) prefix = {0};
    if (table->setup->interval)
        output_format(&prefix, "%6llu.%09llu ", table->last->time / NS_PER_SECOND,
                      table->last->time % NS_PER_SECOND);
    if (row->label)
        output_padded(&prefix, row->label, label_width(table, row));
    if (stat_row_cpus(row))
        output_format(&prefix, " %8zu", stat_row_cpus(row));
    output_text(&prefix, row->label ? " " : "");
    output_text(output, output_peek(&prefix));
    return prefix.size;
}

static size_t name_width(const struct count_table *table)
{
    const struct event_list *events = table->setup->events;
    size_t width = NAME_WIDTH;
    for (size_t i = 0; i < events->events.count; i++) {
        AUTO_FREE char *name = count_table_name(table, i);
        const char *cgroup = events->events.items[i].cgroup;
        size_t own = escaped_width(name) + (cgroup ? 1 + escaped_width(cgroup) : 0);
        width = MAX(width, own);
    }
    return width;
}

/* A top-down tree has a mark of its own. */
static bool is_marked(const struct binding *binding)
{
    return binding->threshold == THRESHOLD_PASSED && !binding->metric->topdown_level;
}

static void write_remark(struct output *output, const struct remark *remark)
{
    size_t start = output->size;
    if (remark_is_withheld(remark)) {
        output_text(output, " # ");
        output_escaped(output, remark->binding->metric->name);
        output_text(output, " withheld: ");
        output_escaped(output, remark->binding->withheld);
        return;
    }
    bool is_small = remark->value != 0 && fabs(remark->value) < 0.01;
    if (is_small && (!remark->binding || remark_has_any_size(remark)))
        output_format(output, " # %9.2e", remark->value);
    else if (remark->is_share)
        output_format(output, " # %8.*f%%", remark->decimals, remark->value);
    else
        output_format(output, " # %9.*f", remark->decimals, remark->value);
    output_char(output, ' ');
    output_escaped(output, remark->label);
    if (remark_is_estimate(remark))
        output_text(output, " (estimate)");
    if (remark->binding && is_marked(remark->binding))
        output_text(output, " <==");
    output_repeat(output, ' ', REMARK_WIDTH - MIN(output->size - start, REMARK_WIDTH));
}

static void end_line(struct output *output, struct output *line)
{
    while (line->size && line->bytes[line->size - 1] == ' ')
        line->size--;
    output_format(output, "%s\n", output_peek(line));
    line->size = 0;
}

static void write_count(struct stat_printer *printer, struct output *text, const struct stat_line *line)
{
    const struct event *event = line->event;
    if (line->status || !printer->style.is_ungrouped)
        output_format(text, "%*s ", VALUE_WIDTH,
                      line->status ? line->status : group_decimals(line->value, line->decimals).text);
    else
        output_format(text, "%*.*f ", VALUE_WIDTH, line->decimals, line->value);
    output_padded(text, event->unit ? event->unit : "", -UNIT_WIDTH);
    AUTO_FREE char *name = text_format(" %s %s", line->name, event->cgroup ? event->cgroup : "");
    output_padded(text, name, -(int)name_width(line->table) - 2);
    AUTO_FREE char *group = stat_line_group(line);
    output_padded(text, group, -GROUP_WIDTH);
}

static void write_line(struct stat_printer *printer, const struct stat_line *line)
{
    SCOPED(output) text = {0};
    write_prefix(&text, line->table, line->row);
    size_t next = 0;
    if (line->event) {
        write_count(printer, &text, line);
        const struct remark *first = line->remarks.items;
        bool has_tail = !line->status && !line->is_total;
        if (line->remarks.count && !remark_is_withheld(first))
            write_remark(&text, &line->remarks.items[next++]);
        else
            output_repeat(&text, ' ', REMARK_WIDTH);
        if (has_tail && line->table->runs > 1)
            output_format(&text, "  ( +-%6.2f%% )", line->spread);
        if (count_was_rotated(line->count))
            output_format(&text, "  (%.2f%%)", stat_line_percent_running(line));
        end_line(printer->output, &text);
    }
    for (; next < line->remarks.count; next++) {
        const struct remark *remark = &line->remarks.items[next];
        text.size = 0;
        write_prefix(&text, line->table, line->row);
        size_t indent = VALUE_WIDTH + UNIT_WIDTH +
                        (remark->binding->withheld ? 1 : 3 + name_width(line->table) + GROUP_WIDTH);
        output_repeat(&text, ' ', indent);
        write_remark(&text, remark);
        end_line(printer->output, &text);
    }
}

static void write_metric_row(struct stat_printer *printer, const struct count_table *table,
                             const struct count_row *row, bool with_headings)
{
    SCOPED(output) headings = {0};
    SCOPED(output) values = {0};
    output_repeat(&headings, ' ', write_prefix(&values, table, row));
    FOR_EACH (binding, &row->metrics) {
        struct remark remark = remark_of(binding);
        AUTO_FREE char *heading = metric_heading(binding->metric);
        int width = (int)MAX(escaped_width(heading), METRIC_WIDTH) + 1;
        const char *sign = remark.is_share ? "%" : "";
        const char *mark = remark_is_estimate(&remark) ? "~" : "";
        AUTO_FREE char *value = binding->withheld
                                    ? text_copy("withheld")
                                    : text_format("%s%.*f%s", mark, remark.decimals, remark.value, sign);
        output_padded(&headings, heading, width);
        output_padded(&values, value, width);
    }
    if (with_headings)
        end_line(printer->output, &headings);
    end_line(printer->output, &values);
    FOR_EACH (binding, &row->metrics) {
        if (binding->withheld) {
            write_remark(&values, &(struct remark){.binding = binding});
            end_line(printer->output, &values);
        }
    }
}

/* The bar grows by one for each 5% that a run lies from the mean. */
static void write_each_run(struct output *output, const struct count_table *table)
{
    enum { STEPS_IN_WHOLE = 20, LONGEST_BAR = 60 };
    double mean = table->durations.mean / NS_PER_SECOND;
    output_format(output, "\n%10s# Table of individual measurements:\n", "");
    for (u32 run = 0; run < table->runs; run++) {
        double seconds = (double)MAX(table->readings[run].duration, 1) / NS_PER_SECOND;
        double steps = fabs(seconds - mean) / seconds * STEPS_IN_WHOLE;
        output_format(output, "%18.6f (%+.6f) ", seconds, seconds - mean);
        output_repeat(output, '#', 1 + (size_t)MIN(steps, LONGEST_BAR));
        output_char(output, '\n');
    }
    output_format(output, "\n%10s# Final result:", "");
}

static void write_times(struct output *output, const struct count_table *table)
{
    const struct moments *durations = &table->durations;
    if (table->runs > 1) {
        output_format(output, "\n%18.6f +- %.6f seconds time elapsed  ( +-%6.2f%% )\n\n",
                      durations->mean / NS_PER_SECOND, moments_error(durations) / NS_PER_SECOND,
                      moments_error_percent(durations));
        return;
    }
    output_format(output, "\n%18.9f seconds time elapsed\n\n", (double)table->duration / NS_PER_SECOND);
    if (table->last->has_usage)
        output_format(output, "%18.9f seconds user\n%18.9f seconds sys\n\n",
                      (double)table->last->user_time / NS_PER_SECOND,
                      (double)table->last->system_time / NS_PER_SECOND);
}

static void write_times_of_regions(struct output *output, const struct count_table *table)
{
    output_char(output, '\n');
    struct count_rows rows = stat_rows(table);
    FOR_EACH (row, &rows) {
        write_prefix(output, table, row);
        u64 calls = (row->times.calls + table->runs / 2) / table->runs;
        u64 time = row->times.duration ? row->times.duration : row->times.cpu_time;
        output_format(output, "%18.9f seconds %sin %s %s", (double)time / table->runs / NS_PER_SECOND,
                      time == row->times.duration ? "" : "on a CPU ", group_digits(calls).text,
                      calls == 1 ? "call" : "calls");
        if (row->times.duration)
            output_format(output, ", of which measuring took about %.1f%%",
                          MIN(100.0 * (double)row->times.overhead / (double)row->times.duration, 100));
        output_char(output, '\n');
    }
    output_char(output, '\n');
}

static void explain_threshold(struct output *output, const struct metric *metric)
{
    output_text(output, "\n <== ");
    output_escaped(output, metric->name);
    if (metric->core_kind) {
        output_text(output, " on ");
        output_escaped(output, metric->core_kind);
    }
    output_text(output, " is past its threshold, ");
    output_escaped(output, metric->definition->threshold);
    AUTO_FREE char *gist = metric_gist(metric);
    if (*gist) {
        output_text(output, "\n     ");
        output_escaped(output, gist);
    }
    output_char(output, '\n');
}

/* What the marks beside the whole run's metrics mean. */
static void explain_marks(struct output *output, const struct count_table *table)
{
    bool has_estimate = false;
    FOR_EACH (binding, &table->whole.metrics) {
        has_estimate |= binding_is_estimate(binding);
        if (is_marked(binding))
            explain_threshold(output, binding->metric);
    }
    if (has_estimate)
        output_text(output, "\n (estimate): " WHY_AN_ESTIMATE ".\n");
}

static void write_metric_rows(struct stat_printer *printer, const struct count_table *table)
{
    struct count_rows rows = stat_rows(table);
    for (size_t i = 0; i < rows.count; i++) {
        const struct count_row *row = &rows.items[i];
        bool is_very_first = i == 0 && !printer->has_begun;
        bool has_other_columns = stat_row_changes_columns(printer, &rows, row);
        write_metric_row(printer, table, row, is_very_first || has_other_columns);
    }
}

void stat_write_text(struct stat_printer *printer, const struct count_table *table)
{
    struct output *output = printer->output;
    if (!table->setup->interval) {
        output_text(output, "\n Performance counter stats for ");
        output_escaped(output, table->setup->subject);
        if (table->runs > 1)
            output_format(output, " (%u runs)", table->runs);
        output_text(output, ":\n\n");
    } else if (!printer->has_begun && !printer->style.metrics_only) {
        output_format(output, "#           time %*s unit events\n", VALUE_WIDTH, "counts");
    }
    if (printer->style.metrics_only)
        write_metric_rows(printer, table);
    else
        stat_visit_lines(printer, table, false, write_line);
    if (table->setup->interval)
        return;
    stat_write_topdown(printer, table);
    explain_marks(output, table);
    if (table->setup->region_names) {
        write_times_of_regions(output, table);
        return;
    }
    if (printer->style.shows_each_run)
        write_each_run(output, table);
    write_times(output, table);
}
