/* stat for a pull request: a table of counts, and one of metrics. */
#include "render/grid/markdown.h"
#include "render/metric.h"
#include "render/stat/line.h"

#include <math.h>

static void begin_grid(struct grid *grid, const struct count_table *table, const char *first_heading)
{
    grid_deinit(grid);
    *grid = (struct grid){0};
    if (table->rows.count)
        grid_add_column(grid, table->setup->region_names ? "Region" : "Where", GRID_TEXTS);
    grid_add_column(grid, first_heading, GRID_TEXTS);
}

static void begin_row(struct grid *grid, const struct stat_line *line)
{
    if (line->table->rows.count)
        grid_add_cell(grid, TONE_PLAIN, "%s", line->row->label);
}

static void end_grid(struct stat_printer *printer)
{
    if (printer->grid.row_count) {
        grid_write_markdown(&printer->grid, printer->output);
        output_char(printer->output, '\n');
    }
    grid_deinit(&printer->grid);
    printer->grid = (struct grid){0};
}

static void add_amount(struct stat_printer *printer, const struct stat_line *line)
{
    struct grid *grid = &printer->grid;
    const char *space = line->event->unit ? " " : "";
    const char *unit = line->event->unit ? line->event->unit : "";
    if (line->status)
        grid_add_cell(grid, TONE_PLAIN, "%.*s", (int)(strlen(line->status) - strlen("<>")), line->status + 1);
    else if (printer->style.is_ungrouped)
        grid_add_cell(grid, TONE_PLAIN, "%.*f%s%s", line->decimals, line->value, space, unit);
    else
        grid_add_cell(grid, TONE_PLAIN, "%s%s%s", group_decimals(line->value, line->decimals).text, space,
                      unit);
}

static void add_percent(struct grid *grid, bool is_known, const char *sign, double percent)
{
    if (is_known)
        grid_add_cell(grid, TONE_PLAIN, "%s%.2f%%", sign, percent);
    else
        grid_add_cell(grid, TONE_PLAIN, "%s", "");
}

static void add_count(struct stat_printer *printer, const struct stat_line *line)
{
    if (!line->event)
        return;
    struct grid *grid = &printer->grid;
    const char *cgroup = line->event->cgroup;
    bool is_measured = !line->status && !line->is_total;
    AUTO_FREE char *group = stat_line_group(line);
    begin_row(grid, line);
    grid_add_cell(grid, TONE_PLAIN, "%s%s%s", line->name, cgroup ? " in " : "", cgroup ? cgroup : "");
    add_amount(printer, line);
    if (line->table->runs > 1)
        add_percent(grid, is_measured, "±", line->spread);
    add_percent(grid, is_measured, "", stat_line_percent_running(line));
    grid_add_cell(grid, TONE_PLAIN, "%s", group);
}

static void write_counts(struct stat_printer *printer, const struct count_table *table)
{
    struct grid *grid = &printer->grid;
    begin_grid(grid, table, "Event");
    grid_add_column(grid, "Count", GRID_NUMBERS);
    if (table->runs > 1)
        grid_add_column(grid, "Error", GRID_NUMBERS);
    grid_add_column(grid, "Ran", GRID_NUMBERS);
    grid_add_column(grid, "Group", GRID_TEXTS);
    stat_visit_lines(printer, table, false, add_count);
    end_grid(printer);
}

static void add_metric_value(struct grid *grid, const struct remark *remark)
{
    const char *mark = remark_is_estimate(remark) ? " (estimate)" : "";
    if (remark_is_withheld(remark))
        grid_add_cell(grid, TONE_PLAIN, "withheld: %s", remark->binding->withheld);
    else if (remark_has_any_size(remark) && fabs(remark->value) < 0.01)
        grid_add_cell(grid, TONE_PLAIN, "%.3g%s", remark->value, mark);
    else
        grid_add_cell(grid, TONE_PLAIN, "%.*f%s%s", remark->decimals, remark->value,
                      remark->is_share ? "%" : "", mark);
}

static void add_metrics(struct stat_printer *printer, const struct stat_line *line)
{
    struct grid *grid = &printer->grid;
    const char *cgroup = line->event ? line->event->cgroup : NULL;
    FOR_EACH (remark, &line->remarks) {
        if (!remark->binding)
            continue;
        AUTO_FREE char *heading = metric_heading(remark->binding->metric);
        begin_row(grid, line);
        grid_add_cell(grid, TONE_PLAIN, "%s%s%s", heading, cgroup ? " in " : "", cgroup ? cgroup : "");
        add_metric_value(grid, remark);
    }
}

static void write_metrics(struct stat_printer *printer, const struct count_table *table)
{
    begin_grid(&printer->grid, table, "Metric");
    grid_add_column(&printer->grid, "Value", GRID_NUMBERS);
    stat_visit_lines(printer, table, false, add_metrics);
    end_grid(printer);
    FOR_EACH (binding, &table->whole.metrics) {
        if (binding_is_estimate(binding)) {
            output_text(printer->output, "(estimate): " WHY_AN_ESTIMATE ".\n\n");
            return;
        }
    }
}

static void write_times(struct output *output, const struct count_table *table)
{
    if (table->runs > 1) {
        output_format(output, "Elapsed: %.6f s ±%.2f%%, the mean of %u runs.\n",
                      table->durations.mean / NS_PER_SECOND, moments_error_percent(&table->durations),
                      table->runs);
        return;
    }
    output_format(output, "Elapsed: %.6f s.", (double)table->duration / NS_PER_SECOND);
    if (table->last->has_usage)
        output_format(output, " User: %.6f s. System: %.6f s.",
                      (double)table->last->user_time / NS_PER_SECOND,
                      (double)table->last->system_time / NS_PER_SECOND);
    output_char(output, '\n');
}

void stat_write_markdown(struct stat_printer *printer, const struct count_table *table)
{
    struct output *output = printer->output;
    if (!printer->has_begun) {
        markdown_write_line("### Counts for ", table->setup->subject, output);
        output_char(output, '\n');
    }
    if (table->setup->interval)
        output_format(output, "#### At %.3f s\n\n", (double)table->last->time / NS_PER_SECOND);
    else if (printer->has_begun)
        output_text(output, "#### The whole run\n\n");
    if (printer->style.shows_counters) {
        output_text(output, "```\n");
        stat_write_counters(output, table);
        output_text(output, "```\n\n");
    }
    if (!printer->style.metrics_only)
        write_counts(printer, table);
    write_metrics(printer, table);
    if (!table->setup->interval)
        write_times(output, table);
}
