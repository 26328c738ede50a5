/* stat in the line formats of other tools: perf's -x and -j, and simpleperf's --csv. They have one line for
 * each event, as their readers expect, and one more only for a further metric that was asked for. */
#include "render/csv.h"
#include "render/stat/line.h"

#include <math.h>

static bool is_by_event(const struct count_table *table)
{
    return table->setup->aggregation == AGGREGATE_BY_CPU || table->setup->aggregation == AGGREGATE_BY_THREAD;
}

static bool has_own_line(const struct stat_line *line, const struct remark *remark)
{
    return remark->binding && remark->binding->metric->is_requested &&
           (!line->event || remark != line->remarks.items);
}

/* For the caller to free. */
static char *remark_unit(const struct remark *remark)
{
    if (remark_is_withheld(remark))
        return text_format("%s withheld: %s", remark->binding->metric->name, remark->binding->withheld);
    bool is_marked_share = remark->is_share && metric_is_of_vendor(remark->binding->metric);
    return text_format("%s%s%s", is_marked_share ? "%  " : "", remark->label,
                       remark_is_estimate(remark) ? " (estimate)" : "");
}

static void write_separated_prefix(struct stat_printer *printer, const struct count_table *table,
                                   const struct count_row *row)
{
    struct output *output = printer->output;
    const char *separator = printer->style.separator;
    if (table->setup->interval)
        output_format(output, "%6llu.%09llu%s", table->last->time / NS_PER_SECOND,
                      table->last->time % NS_PER_SECOND, separator);
    else if (printer->style.says_summary)
        output_format(output, "%16s%s", "summary", separator);
    if (row->label) {
        csv_text(output, row->label, separator);
        output_text(output, separator);
    }
    if (stat_row_cpus(row))
        output_format(output, "%zu%s", stat_row_cpus(row), separator);
}

/* A reason loses its separators instead of being quoted, so that cut and awk still see the same columns. A
 * cure that holds one could then not be typed as it stands, and is left out. */
static void remove_separators(char *unit, const char *separator)
{
    char *cure = strstr(unit, "; ");
    if (cure && strstr(cure, separator))
        *cure = '\0';
    char filler = *separator == ' ' ? '_' : ' ';
    for (char *found = unit; (found = strstr(found, separator)); found += strlen(separator))
        memset(found, filler, strlen(separator));
}

static void write_separated_value(struct output *output, const struct remark *remark)
{
    if (remark_has_any_size(remark))
        output_format(output, "%.9g", remark->value);
    else
        output_format(output, "%.*f", remark->decimals, remark->value);
}

/* Two columns, which are empty if the remark is NULL. */
static void write_separated_remark(struct output *output, const struct remark *remark, const char *separator)
{
    AUTO_FREE char *unit = remark ? remark_unit(remark) : text_copy("");
    remove_separators(unit, separator);
    if (remark && !remark_is_withheld(remark))
        write_separated_value(output, remark);
    output_text(output, separator);
    csv_text(output, unit, separator);
}

/* NULL is an empty one. */
static void write_column(struct output *output, const char *text, const char *separator)
{
    csv_text(output, text ? text : "", separator);
    output_text(output, separator);
}

static bool has_cgroups(const struct count_table *table)
{
    FOR_EACH (event, &table->setup->events->events)
        if (event->cgroup)
            return true;
    return false;
}

static void write_separated_count(struct output *output, const struct stat_line *line, const char *separator)
{
    if (line->status)
        output_format(output, "%s%s", line->status, separator);
    else
        output_format(output, "%.*f%s", line->decimals, line->value, separator);
    write_column(output, line->event->unit, separator);
    write_column(output, line->name, separator);
    if (has_cgroups(line->table))
        write_column(output, line->event->cgroup, separator);
    if (line->table->runs > 1)
        output_format(output, "%.2f%%%s", line->spread, separator);
    output_format(output, "%llu%s%.2f%s", line->count.running / line->table->runs, separator,
                  count_percent_running(line->count), separator);
}

/* As many columns as write_separated_count fills. */
static void skip_separated_count(struct output *output, const struct count_table *table,
                                 const char *separator)
{
    size_t columns = 5; /* value, unit, event, time running and its share */
    if (has_cgroups(table))
        columns++;
    if (table->runs > 1)
        columns++;
    for (size_t i = 0; i < columns; i++)
        output_text(output, separator);
}

static void write_separated_line(struct stat_printer *printer, const struct stat_line *line)
{
    struct output *output = printer->output;
    const char *separator = printer->style.separator;
    if (line->event) {
        write_separated_prefix(printer, line->table, line->row);
        write_separated_count(output, line, separator);
        write_separated_remark(output, line->remarks.count ? line->remarks.items : NULL, separator);
        output_char(output, '\n');
    }
    FOR_EACH (remark, &line->remarks) {
        if (!has_own_line(line, remark))
            continue;
        write_separated_prefix(printer, line->table, line->row);
        skip_separated_count(output, line->table, separator);
        write_separated_remark(output, remark, separator);
        output_char(output, '\n');
    }
}

static void write_metric_headings(struct stat_printer *printer, const struct count_table *table,
                                  const struct count_row *row)
{
    struct output *output = printer->output;
    const char *separator = printer->style.separator;
    if (table->setup->interval || printer->style.says_summary)
        output_format(output, "time%s", separator);
    if (row->label)
        output_text(output, separator);
    if (stat_row_cpus(row))
        output_text(output, separator);
    FOR_EACH (binding, &row->metrics) {
        AUTO_FREE char *heading = metric_heading(binding->metric);
        write_column(output, heading, separator);
    }
    output_char(output, '\n');
}

static void write_separated_metrics(struct stat_printer *printer, const struct count_table *table)
{
    struct output *output = printer->output;
    const char *separator = printer->style.separator;
    struct count_rows rows = stat_rows(table);
    if (!printer->has_begun)
        write_metric_headings(printer, table, &rows.items[0]);
    FOR_EACH (row, &rows) {
        if (stat_row_changes_columns(printer, &rows, row))
            write_metric_headings(printer, table, row);
        write_separated_prefix(printer, table, row);
        FOR_EACH (binding, &row->metrics) {
            if (!binding->withheld)
                output_format(output, "%.6g", remark_of(binding).value);
            output_text(output, separator);
        }
        output_char(output, '\n');
    }
}

void stat_write_separated(struct stat_printer *printer, const struct count_table *table)
{
    if (printer->style.metrics_only)
        write_separated_metrics(printer, table);
    else
        stat_visit_lines(printer, table, is_by_event(table), write_separated_line);
}

static void write_json_field(struct output *output, const char *key, const char *text)
{
    output_format(output, "\"%s\" : ", key);
    json_write_string(output, text ? text : "");
    output_text(output, ", ");
}

static void begin_json_line(struct output *output, const struct count_table *table,
                            const struct count_row *row)
{
    static const char *const keys[] = {
        [AGGREGATE_BY_CPU] = "cpu",   [AGGREGATE_BY_SOCKET] = "socket",   [AGGREGATE_BY_DIE] = "die",
        [AGGREGATE_BY_CORE] = "core", [AGGREGATE_BY_THREAD] = "thread",   [AGGREGATE_BY_REGION] = "region",
        [AGGREGATE_BY_NODE] = "node", [AGGREGATE_BY_CLUSTER] = "cluster", [AGGREGATE_BY_CACHE] = "cache"};
    enum aggregation aggregation = table->setup->aggregation;
    output_char(output, '{');
    if (table->setup->interval)
        output_format(output, "\"interval\" : %llu.%09llu, ", table->last->time / NS_PER_SECOND,
                      table->last->time % NS_PER_SECOND);
    if (row->label)
        write_json_field(output, keys[aggregation],
                         row->label + (aggregation == AGGREGATE_BY_CPU ? strlen("CPU") : 0));
    if (stat_row_cpus(row))
        output_format(output, "\"aggregate-number\" : %zu, ", stat_row_cpus(row));
}

static void end_json_line(struct output *output, const struct remark *remark)
{
    AUTO_FREE char *unit = remark ? remark_unit(remark) : text_copy("");
    double value = remark ? remark->value : 0;
    bool is_small = value != 0 && fabs(value) < 0.001;
    output_text(output, "\"metric-value\" : ");
    if (remark && remark_is_withheld(remark))
        output_text(output, "null");
    else
        output_format(output, is_small ? "%e" : "%f", value);
    output_text(output, ", \"metric-unit\" : ");
    json_write_string(output, unit);
    output_text(output, "}\n");
}

/* Whether a remark gets a line on which there is no count. */
static bool stands_alone(const struct stat_line *line, const struct remark *remark, bool are_counts_shown)
{
    return are_counts_shown ? has_own_line(line, remark) : remark->binding != NULL;
}

static void write_json_line(struct stat_printer *printer, const struct stat_line *line)
{
    struct output *output = printer->output;
    bool shows_count = line->event && !printer->style.metrics_only;
    if (shows_count) {
        AUTO_FREE char *value = line->status ? text_copy(line->status) : text_format("%f", line->value);
        begin_json_line(output, line->table, line->row);
        write_json_field(output, "counter-value", value);
        write_json_field(output, "unit", line->event->unit);
        write_json_field(output, "event", line->name);
        if (has_cgroups(line->table))
            write_json_field(output, "cgroup", line->event->cgroup);
        if (line->table->runs > 1)
            output_format(output, "\"variance\" : %.2f, ", line->spread);
        output_format(output, "\"event-runtime\" : %llu, \"pcnt-running\" : %.2f, ",
                      line->count.running / line->table->runs, count_percent_running(line->count));
        end_json_line(output, line->remarks.count ? line->remarks.items : NULL);
    }
    FOR_EACH (remark, &line->remarks) {
        if (!stands_alone(line, remark, shows_count))
            continue;
        begin_json_line(output, line->table, line->row);
        end_json_line(output, remark);
    }
}

void stat_write_json_lines(struct stat_printer *printer, const struct count_table *table)
{
    stat_visit_lines(printer, table, is_by_event(table), write_json_line);
}

static void write_simpleperf_line(struct stat_printer *printer, const struct stat_line *line)
{
    struct output *output = printer->output;
    for (size_t i = 0; i < MAX(line->remarks.count, 1); i++) {
        const struct remark *remark = line->remarks.count ? &line->remarks.items[i] : NULL;
        bool shows_count = line->event && i == 0 && !printer->style.metrics_only;
        bool is_alone = remark && stands_alone(line, remark, !printer->style.metrics_only);
        if (!shows_count && !is_alone)
            continue;
        if (line->row->label) {
            csv_text(output, line->row->label, ",");
            output_char(output, ',');
        }
        if (shows_count && line->status)
            output_text(output, line->status);
        else if (shows_count)
            output_format(output, event_is_clock(&line->event->attr) ? "%f(ms)" : "%.0f", line->value);
        output_char(output, ',');
        csv_text(output, shows_count ? line->name : "", ",");
        output_char(output, ',');
        write_separated_remark(output, remark, ",");
        output_format(output, ",(%.0f%%),\n", floor(count_percent_running(line->count)));
    }
}

void stat_write_simpleperf(struct stat_printer *printer, const struct count_table *table)
{
    output_text(printer->output, "Performance counter statistics,\n");
    stat_visit_lines(printer, table, false, write_simpleperf_line);
    u64 time = table->setup->interval ? table->last->time : table->duration / table->runs;
    output_format(printer->output, "Total test time,%f,seconds,\n", (double)time / NS_PER_SECOND);
}
