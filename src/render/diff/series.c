#include "render/diff/series.h"

#include "base/io/escape.h"
#include "render/grid/separated.h"
#include "render/grid/text.h"

#include <math.h>

static void add_column(struct grid *grid, const struct series_report *report, const char *heading,
                       size_t file)
{
    AUTO_FREE char *numbered = text_format("%s/%zu", heading, file);
    grid_add_column(grid, report->file_count > SIDE_COUNT ? numbered : heading, GRID_NUMBERS);
}

static void add_columns(struct grid *grid, const struct series_report *report,
                        const struct difference_series *series)
{
    static const char *const headings[] = {[COMPUTE_DELTA_ABS] = "Delta Abs",
                                           [COMPUTE_DELTA] = "Delta",
                                           [COMPUTE_RATIO] = "Ratio",
                                           [COMPUTE_WEIGHTED] = "Weighted diff"};
    add_column(grid, report, "Baseline", 0);
    if (report->style.shows_periods)
        add_column(grid, report, "Base period", 0);
    for (size_t file = 1; file < report->file_count; file++) {
        add_column(grid, report, headings[report->settings.computation], file);
        if (report->style.shows_formulas)
            add_column(grid, report, "Formula", file);
        if (report->style.shows_periods)
            add_column(grid, report, "Period", file);
    }
    FOR_EACH_KEY (key, difference_keys(series->first))
        grid_add_column(grid, key->heading, GRID_TEXTS);
}

static void add_text(struct grid *grid, const char *text)
{
    grid_add_cell(grid, TONE_PLAIN, "%s", text);
}

static void add_period(struct grid *grid, struct series_cell cell)
{
    if (cell.period > 0)
        grid_add_cell(grid, TONE_PLAIN, "%.0f", cell.period);
    else
        add_text(grid, "");
}

static void add_value(struct grid *grid, const struct series_settings *settings, const struct series_row *row,
                      size_t file)
{
    double value = series_compute(settings, row, file);
    if (isnan(value))
        add_text(grid, row->cells[file].period > 0 ? "N/A" : "");
    else if (settings->computation == COMPUTE_RATIO)
        grid_add_cell(grid, TONE_PLAIN, "%.6f", value);
    else if (settings->computation == COMPUTE_WEIGHTED)
        grid_add_cell(grid, TONE_PLAIN, "%.0f", value);
    else
        grid_add_cell(grid, TONE_PLAIN, "%+.2f%%", value);
}

static void add_formula(struct grid *grid, const struct series_settings *settings,
                        const struct series_row *row, size_t file)
{
    struct series_cell before = row->cells[0];
    struct series_cell after = row->cells[file];
    if (before.period == 0 || after.period == 0)
        add_text(grid, "");
    else if (settings->computation == COMPUTE_RATIO)
        grid_add_cell(grid, TONE_PLAIN, "%.0f / %.0f", after.period, before.period);
    else if (settings->computation == COMPUTE_WEIGHTED)
        grid_add_cell(grid, TONE_PLAIN, "(%.0f * %g) - (%.0f * %g)", after.period,
                      settings->weights[SIDE_NEW], before.period, settings->weights[SIDE_OLD]);
    else
        grid_add_cell(grid, TONE_PLAIN, "(%.0f * 100 / %.0f) - (%.0f * 100 / %.0f)", after.period,
                      after.total, before.period, before.total);
}

static void add_row(struct grid *grid, const struct series_report *report, const struct series_row *row)
{
    const struct series_style *style = &report->style;
    if (row->cells[0].period > 0)
        grid_add_cell(grid, TONE_PLAIN, "%.2f%s", series_percent(row->cells[0]), style->separator ? "" : "%");
    else
        add_text(grid, "");
    if (style->shows_periods)
        add_period(grid, row->cells[0]);
    for (size_t file = 1; file < report->file_count; file++) {
        add_value(grid, &report->settings, row, file);
        if (style->shows_formulas)
            add_formula(grid, &report->settings, row, file);
        if (style->shows_periods)
            add_period(grid, row->cells[file]);
    }
    for (size_t key = 0; key < difference_keys(row->difference)->count; key++)
        add_text(grid, difference_row_name(row->difference, row->row, key));
}

static void write_title(const struct series_report *report, const struct difference_series *series,
                        struct output *output)
{
    output_text(output, "# Event '");
    output_escaped(output, difference_event(series->first, series->event)->name);
    output_text(output, "'\n#\n");
    if (report->file_count <= SIDE_COUNT)
        return;
    output_text(output, "# Data files:\n");
    for (size_t file = 0; file < report->file_count; file++) {
        output_format(output, "#  [%zu] ", file);
        output_escaped(output, report->names[file]);
        output_text(output, file ? "\n" : " (Baseline)\n");
    }
    output_text(output, "#\n");
}

static void write_separated(struct grid *grid, const struct series_style *style, struct output *output)
{
    struct separation separation = {style->separator, SEPARATE_AS_PERF};
    if (!style->is_bare) {
        output_text(output, "# ");
        grid_write_separated_headings(grid, separation, output);
    }
    for (size_t row = 0; row < grid->row_count; row++)
        grid_write_separated_row(grid, row, separation, output);
}

static void write_aligned(struct grid *grid, const struct series_style *style, struct output *output)
{
    grid_fit(grid);
    if (!style->is_bare) {
        grid_write_headings(grid, "#", output);
        output_char(output, '\n');
        grid_write_rule(grid, "#", output);
        output_text(output, "\n#\n");
    }
    for (size_t row = 0; row < grid->row_count; row++) {
        grid_write_row(grid, row, false, output);
        output_char(output, '\n');
    }
}

static void write_event(const struct series_report *report, const struct difference *first, size_t event,
                        struct output *output)
{
    SCOPED(difference_series) series;
    difference_series_init(&series, report->lists, report->file_count - 1, first, event, &report->settings);
    SCOPED(grid) grid = {0};
    add_columns(&grid, report, &series);
    FOR_EACH (row, &series.rows)
        add_row(&grid, report, row);
    if (!report->style.is_bare)
        write_title(report, &series, output);
    if (report->style.separator)
        write_separated(&grid, &report->style, output);
    else
        write_aligned(&grid, &report->style, output);
}

void series_write(const struct series_report *report, struct output *output)
{
    const char *gap = "";
    FOR_EACH (difference, report->lists[0]) {
        for (size_t event = 0; event < difference->events.count; event++) {
            output_text(output, gap);
            write_event(report, difference, event, output);
            gap = "\n";
        }
    }
}
