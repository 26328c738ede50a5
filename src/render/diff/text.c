/* A difference as text: a legend and a grid for each table. */
#include "render/grid/text.h"
#include "render/bottleneck.h"
#include "render/diff/difference.h"
#include "render/grid/markdown.h"
#include "render/metric.h"

#include <math.h>

/* The caller frees it. */
static char *amount_text(const struct event *event, double amount)
{
    if (event_counts_time(event))
        return text_format("%sms", group_decimals(amount / NS_PER_MS, 1).text);
    return text_copy(group_decimals(amount, 0).text);
}

/* An amount or a share, as the difference has them. The caller frees it. */
static char *value_text(const struct difference *difference, size_t event, double value)
{
    if (difference->is_absolute)
        return amount_text(difference_event(difference, event), value);
    return text_format("%.2f%%", value);
}

static const char *noise_mark(const struct change *change)
{
    return change->is_clear ? "" : "~";
}

static bool shows_event(const struct difference *difference, size_t event)
{
    return !difference->tables[SIDE_NEW]->shows_one_member || event == difference->sort_member;
}

/* The grid. */

static bool metric_has_values(const struct difference *difference, size_t metric)
{
    FOR_EACH (row, &difference->rows)
        if (!isnan(row->metrics[metric].before) || !isnan(row->metrics[metric].after))
            return true;
    return false;
}

/* `name` may be NULL. */
static void add_old_and_new_columns(struct grid *grid, const char *name)
{
    AUTO_FREE char *old = name ? text_format("Old %s", name) : text_copy("Old");
    grid_add_column(grid, old, GRID_NUMBERS);
    grid_add_column(grid, "New", GRID_NUMBERS);
}

static void add_columns(struct grid *grid, const struct difference *difference, const struct id_list *metrics)
{
    bool names_events = difference->events.count > 1;
    for (size_t i = 0; i < difference->events.count; i++) {
        if (!shows_event(difference, i))
            continue;
        add_old_and_new_columns(grid, names_events ? difference_event(difference, i)->name : NULL);
        grid_add_column(grid, "Change", GRID_NUMBERS);
    }
    FOR_EACH (metric, metrics)
        add_old_and_new_columns(grid, difference_metric(difference, *metric)->name);
    if (difference_has_topdown(difference)) {
        grid_add_column(grid, "Old bottleneck", GRID_TEXTS);
        grid_add_column(grid, "New", GRID_TEXTS);
    }
    FOR_EACH_KEY (key, difference_keys(difference))
        grid_add_column(grid, key->heading, GRID_TEXTS);
}

static void add_event_cells(struct grid *grid, const struct difference *difference,
                            const struct difference_row *row, size_t event)
{
    const struct change *change = &row->events[event];
    double step = change->after - change->before;
    AUTO_FREE char *before = value_text(difference, event, change->before);
    AUTO_FREE char *after = value_text(difference, event, change->after);
    AUTO_FREE char *size = value_text(difference, event, fabs(step));
    grid_add_cell(grid, TONE_PLAIN, "%s", before);
    grid_add_cell(grid, TONE_PLAIN, "%s", after);
    grid_add_cell(grid, TONE_PLAIN, "%s%c%s", noise_mark(change), step < 0 ? '-' : '+', size);
}

/* Here a tilde means noise, so a bridged value is marked in words. */
static void write_estimate(struct output *text, const struct metric *metric, struct estimate estimate)
{
    bool is_bridged = estimate.is_bridged;
    estimate.is_bridged = false;
    estimate_write(text, metric, &estimate);
    if (is_bridged)
        output_text(text, " " ESTIMATE_IN_WORDS);
}

static void add_metric_cells(struct grid *grid, const struct difference *difference,
                             const struct difference_row *row, size_t metric)
{
    const struct change *change = &row->metrics[metric];
    bool was_judged = !isnan(change->noise);
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        SCOPED(output) text = {0};
        if (side == SIDE_NEW && was_judged)
            output_text(&text, noise_mark(change));
        write_estimate(&text, difference_metric(difference, metric),
                       *difference_estimate(difference, row, side, metric));
        size_t place = difference->metrics.items[metric].places[side];
        enum tone tone = metric_tone(difference->tables[side], row->sides[side].metrics, place);
        grid_add_cell(grid, tone, "%s", output_peek(&text));
    }
}

static void add_bottleneck_cells(struct grid *grid, const struct difference *difference,
                                 const struct difference_row *row)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        SCOPED(output) text = {0};
        enum tone tone = bottleneck_write(difference->tables[side], row->sides[side].metrics, &text);
        grid_add_cell(grid, tone, "%s", output_peek(&text));
    }
}

static void add_key_cells(struct grid *grid, const struct difference *difference,
                          const struct difference_row *row)
{
    const char *presence = difference_row_presence(difference, row);
    size_t key_count = difference_keys(difference)->count;
    for (size_t key = 0; key < key_count; key++) {
        const char *name = difference_row_name(difference, row, key);
        if (presence && key == key_count - 1)
            grid_add_cell(grid, TONE_PLAIN, "%s (%s)", name, presence);
        else
            grid_add_cell(grid, TONE_PLAIN, "%s", name);
    }
}

static void fill_grid(struct grid *grid, const struct difference *difference, double percent_limit)
{
    SCOPED(id_list) metrics = {0};
    for (u32 i = 0; i < difference->metrics.count; i++)
        if (metric_has_values(difference, i))
            vector_push(&metrics, i);
    add_columns(grid, difference, &metrics);
    FOR_EACH (row, &difference->rows) {
        if (!difference_row_reaches(difference, row, percent_limit))
            continue;
        for (size_t i = 0; i < difference->events.count; i++)
            if (shows_event(difference, i))
                add_event_cells(grid, difference, row, i);
        FOR_EACH (metric, &metrics)
            add_metric_cells(grid, difference, row, *metric);
        if (difference_has_topdown(difference))
            add_bottleneck_cells(grid, difference, row);
        add_key_cells(grid, difference, row);
    }
    grid_fit(grid);
}

/* The legend. */

static size_t count_clear_rows(const struct difference *difference, size_t event)
{
    size_t count = 0;
    FOR_EACH (row, &difference->rows)
        if (row->events[event].is_clear)
            count++;
    return count;
}

static void describe_total(const struct difference *difference, size_t index, struct text_list *legend)
{
    const struct event *event = difference_event(difference, index);
    const struct change *total = &difference->totals[index];
    AUTO_FREE char *before = amount_text(event, total->before);
    AUTO_FREE char *after = amount_text(event, total->after);
    bool is_marked = index == difference->sort_member && difference->events.count > 1;
    SCOPED(output) line = {0};
    output_format(&line, "%s%s: %s, then %s", event->name, is_marked ? " (sorted)" : "", before, after);
    if (total->before > 0)
        output_format(&line, " (%s%+.1f%%)", noise_mark(total), 100 * (total->after / total->before - 1));

    size_t clear_rows = count_clear_rows(difference, index);
    if (clear_rows)
        output_format(&line, "; a clear change in %zu row%s", clear_rows, clear_rows > 1 ? "s" : "");
    else
        output_text(&line, "; no clear change in any row");
    vector_push(legend, output_take(&line));
}

static void describe_noise(const struct difference *difference, struct text_list *legend)
{
    const struct change *largest = NULL;
    FOR_EACH (row, &difference->rows) {
        const struct change *change = &row->events[difference->sort_member];
        if (!largest || change->before > largest->before)
            largest = change;
    }
    if (!largest || largest->before <= 0)
        return;
    double percent = 100 * largest->noise / largest->before;
    char *line = text_format(
        "Noise is %.0f%% of the largest row, and more of smaller ones; more samples lessen it", percent);
    vector_push(legend, line);
}

static void explain_metrics(const struct difference *difference, double percent_limit,
                            struct text_list *legend)
{
    FOR_EACH (row, &difference->rows) {
        if (!difference_row_reaches(difference, row, percent_limit))
            continue;
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
            estimates_explain(legend, &difference->tables[side]->metrics, row->sides[side].metrics,
                              ESTIMATE_IN_WORDS);
    }
}

static void make_legend(const struct difference *difference, double percent_limit, struct text_list *legend)
{
    for (size_t i = 0; i < difference->events.count; i++)
        if (shows_event(difference, i))
            describe_total(difference, i, legend);
    describe_noise(difference, legend);
    if (difference->totals[difference->sort_member].is_clear && !difference->is_absolute)
        text_list_add(
            legend,
            "Shares do not show the change in the total; if both runs did the same work, use --absolute");
    explain_metrics(difference, percent_limit, legend);
    bottleneck_explain(legend, difference->tables[SIDE_NEW]);
}

/* The caller frees it. */
static char *title_of(const struct difference_report *report)
{
    const char *terms = report->tables->items[0].is_absolute ? "counts" : "shares of each total";
    return text_format("From %s to %s, in %s. ~ marks a change within sampling noise.",
                       report->names[SIDE_OLD], report->names[SIDE_NEW], terms);
}

void difference_write_text(const struct difference_report *report, struct output *output)
{
    AUTO_FREE char *title = title_of(report);
    legend_write_line(title, output);
    FOR_EACH (difference, report->tables) {
        SCOPED(text_list) legend = {0};
        make_legend(difference, report->percent_limit, &legend);
        output_text(output, "#\n");
        legend_write(&legend, output);
        output_text(output, "#\n");
        SCOPED(grid) grid = {0};
        fill_grid(&grid, difference, report->percent_limit);
        grid_write_text(&grid, "#", output);
    }
}

void difference_write_markdown(const struct difference_report *report, struct output *output)
{
    AUTO_FREE char *title = title_of(report);
    markdown_write_line("", title, output);
    FOR_EACH (difference, report->tables) {
        SCOPED(text_list) legend = {0};
        make_legend(difference, report->percent_limit, &legend);
        output_char(output, '\n');
        markdown_write_list(&legend, output);
        SCOPED(grid) grid = {0};
        fill_grid(&grid, difference, report->percent_limit);
        grid_write_markdown(&grid, output);
    }
    markdown_write_notes(report->notes, output);
}

char *regression_text(const struct regression *regression)
{
    const char *event = regression->event->name;
    if (!regression->row)
        return text_format("the total of %s grew by %.1f%%", event, regression->percent);
    if (regression->is_from_nothing)
        return text_format("%s of %s grew from nothing", event, regression->row);
    return text_format("%s of %s grew by %.1f%%", event, regression->row, regression->percent);
}
