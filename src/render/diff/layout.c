#include "render/diff/layout.h"

#include "render/bottleneck.h"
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

static double deviation_on(const struct change *change, enum side side)
{
    return side == SIDE_OLD ? change->deviation_before : change->deviation_after;
}

/* The grid. */

void difference_row_list_deinit(struct difference_row_list *rows)
{
    vector_deinit(rows);
}

static bool has_clear_metric(const struct difference *difference, const struct difference_row *row)
{
    for (size_t i = 0; i < difference->metrics.count; i++)
        if (row->metrics[i].is_clear)
            return true;
    return false;
}

static bool row_is_clear(const struct difference *difference, const struct difference_row *row)
{
    for (size_t i = 0; i < difference->events.count; i++)
        if (shows_event(difference, i) && row->events[i].is_clear)
            return true;
    return has_clear_metric(difference, row);
}

void difference_sort_out_rows(const struct difference *difference, double percent_limit,
                              struct difference_row_list *clear, struct difference_row_list *others)
{
    FOR_EACH (row, &difference->rows) {
        struct difference_row_list *list = row_is_clear(difference, row) ? clear : others;
        if (difference_row_reaches(difference, row, percent_limit))
            vector_push(list, row);
    }
}

/* A column for each side of each share would make a terminal's lines 240 columns wide, so there each share
 * has a line below its row. */
static bool gives_shares_lines(const struct difference *difference, enum difference_layout layout)
{
    return layout == LAYOUT_TERMINAL && difference->tables[SIDE_OLD]->topdown.count &&
           difference->tables[SIDE_NEW]->topdown.count;
}

/* The same goes for a large group. Only the event that sorts has columns, and any other has a line below each
 * row in which it clearly changed. */
static bool gives_events_lines(const struct difference *difference, enum difference_layout layout)
{
    enum { MOST_EVENTS_IN_COLUMNS = 3 };
    return layout == LAYOUT_TERMINAL && difference->events.count > MOST_EVENTS_IN_COLUMNS &&
           !difference->tables[SIDE_NEW]->shows_one_member;
}

static bool has_columns(const struct difference *difference, size_t event, enum difference_layout layout)
{
    return gives_events_lines(difference, layout) ? event == difference->sort_member
                                                  : shows_event(difference, event);
}

static bool has_bottleneck_columns(const struct difference *difference, enum difference_layout layout)
{
    return difference_has_topdown(difference) && !gives_shares_lines(difference, layout);
}

static bool shows_spread(const struct difference *difference, enum side side)
{
    return difference->runs[side]->count > 1;
}

static bool has_value(const struct change *change)
{
    return !isnan(change->before) || !isnan(change->after);
}

static bool metric_has_values(const struct difference *difference, size_t metric)
{
    FOR_EACH (row, &difference->rows)
        if (has_value(&row->metrics[metric]))
            return true;
    return false;
}

/* `name` may be NULL. */
static void add_old_and_new_columns(struct grid *grid, const struct difference *difference, const char *name)
{
    AUTO_FREE char *old = name ? text_format("Old %s", name) : text_copy("Old");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        grid_add_column(grid, side == SIDE_OLD ? old : "New", GRID_NUMBERS);
        if (shows_spread(difference, side))
            grid_add_column(grid, "Spread", GRID_NUMBERS);
    }
}

static void add_key_columns(struct grid *grid, const struct difference *difference)
{
    FOR_EACH_KEY (key, difference_keys(difference))
        grid_add_column(grid, key->heading, GRID_TEXTS);
}

static void add_value_columns(struct grid *grid, const struct difference *difference,
                              const struct id_list *metrics, enum difference_layout layout)
{
    bool has_shares_below =
        gives_shares_lines(difference, layout) && difference->tables[SIDE_NEW]->shows_one_member;
    bool names_events =
        difference->events.count > 1 && !has_shares_below && !gives_events_lines(difference, layout);
    for (size_t i = 0; i < difference->events.count; i++) {
        if (!has_columns(difference, i, layout))
            continue;
        add_old_and_new_columns(grid, difference,
                                names_events ? difference_event(difference, i)->name : NULL);
        grid_add_column(grid, "Change", GRID_NUMBERS);
        if (layout == LAYOUT_DOCUMENT)
            grid_add_column(grid, "Count change", GRID_NUMBERS);
    }
    FOR_EACH (metric, metrics)
        add_old_and_new_columns(grid, difference, difference_metric(difference, *metric)->name);
    if (has_bottleneck_columns(difference, layout)) {
        grid_add_column(grid, "Old bottleneck", GRID_TEXTS);
        grid_add_column(grid, "New", GRID_TEXTS);
    }
}

static void add_event_cells(struct grid *grid, const struct difference *difference,
                            const struct difference_row *row, size_t event)
{
    const struct change *change = &row->events[event];
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        AUTO_FREE char *value =
            value_text(difference, event, side == SIDE_OLD ? change->before : change->after);
        grid_add_cell(grid, TONE_PLAIN, "%s", value);
        if (shows_spread(difference, side)) {
            AUTO_FREE char *deviation = value_text(difference, event, deviation_on(change, side));
            grid_add_cell(grid, TONE_QUIET, "+-%s", deviation);
        }
    }
    double step = change->after - change->before;
    AUTO_FREE char *size = value_text(difference, event, fabs(step));
    grid_add_cell(grid, TONE_PLAIN, "%s%c%s", noise_mark(change), step < 0 ? '-' : '+', size);
}

static double count_of(const struct difference *difference, const struct difference_row *row, enum side side,
                       size_t event)
{
    struct weight weight = row->sides[side].weights[difference->events.items[event].places[side]];
    return (double)weight.period * difference_scale(difference, side, event);
}

static void add_growth_cell(struct grid *grid, const struct difference *difference,
                            const struct difference_row *row, size_t event)
{
    double before = count_of(difference, row, SIDE_OLD, event);
    double after = count_of(difference, row, SIDE_NEW, event);
    if (before > 0)
        grid_add_cell(grid, TONE_PLAIN, "%s%+.0f%%", noise_mark(&row->events[event]),
                      100 * (after / before - 1));
    else
        grid_add_cell(grid, TONE_PLAIN, "%s", "");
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

static void add_metric_spread_cell(struct grid *grid, const struct metric *metric, double deviation)
{
    if (isnan(deviation))
        grid_add_cell(grid, TONE_QUIET, "%s", "");
    else if (metric_is_share(metric))
        grid_add_cell(grid, TONE_QUIET, "+-%.2f%%", 100 * deviation);
    else
        grid_add_cell(grid, TONE_QUIET, "+-%.3g", deviation);
}

/* One side's value, after `mark`, and its spread. */
static void add_metric_side(struct grid *grid, const struct difference *difference,
                            const struct difference_row *row, size_t metric, enum side side, const char *mark)
{
    SCOPED(output) text = {0};
    output_text(&text, mark);
    write_estimate(&text, difference_metric(difference, metric),
                   *difference_estimate(difference, row, side, metric));
    size_t place = difference->metrics.items[metric].places[side];
    enum tone tone = metric_tone(difference->tables[side], row->sides[side].metrics, place);
    grid_add_cell(grid, tone, "%s", output_peek(&text));
    if (shows_spread(difference, side))
        add_metric_spread_cell(grid, difference_metric(difference, metric),
                               deviation_on(&row->metrics[metric], side));
}

static bool was_judged(const struct change *change)
{
    return !isnan(change->noise);
}

static void add_metric_cells(struct grid *grid, const struct difference *difference,
                             const struct difference_row *row, size_t metric)
{
    const struct change *change = &row->metrics[metric];
    add_metric_side(grid, difference, row, metric, SIDE_OLD, "");
    add_metric_side(grid, difference, row, metric, SIDE_NEW, was_judged(change) ? noise_mark(change) : "");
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

static void add_value_cells(struct grid *grid, const struct difference *difference,
                            const struct difference_row *row, const struct id_list *metrics,
                            enum difference_layout layout)
{
    for (size_t i = 0; i < difference->events.count; i++) {
        if (!has_columns(difference, i, layout))
            continue;
        add_event_cells(grid, difference, row, i);
        if (layout == LAYOUT_DOCUMENT)
            add_growth_cell(grid, difference, row, i);
    }
    FOR_EACH (metric, metrics)
        add_metric_cells(grid, difference, row, *metric);
    if (has_bottleneck_columns(difference, layout))
        add_bottleneck_cells(grid, difference, row);
}

/* Lines below a row. Their values stand in the first event's columns, and their names in the last column. */

enum { LINE_INDENT = 2 };

static void add_event_lines(struct grid *grid, const struct difference *difference,
                            const struct difference_row *row)
{
    for (size_t i = 0; i < difference->events.count; i++) {
        if (i == difference->sort_member || !row->events[i].is_clear)
            continue;
        add_event_cells(grid, difference, row, i);
        grid_skip_to_last_column(grid);
        grid_add_cell(grid, TONE_PLAIN, "%*s%s", LINE_INDENT, "", difference_event(difference, i)->name);
    }
}

/* The metrics that are shares of the top-down tree, each just before its parts. */
static void list_shares(const struct difference *difference, struct id_list *shares)
{
    FOR_EACH (node, &difference->tables[SIDE_NEW]->topdown)
        for (u32 i = 0; i < difference->metrics.count; i++)
            if (difference->metrics.items[i].places[SIDE_NEW] == node->binding)
                vector_push(shares, i);
}

static bool is_bottleneck_on(const struct difference *difference, const struct difference_row *row,
                             size_t share, enum side side)
{
    const struct topdown_node *node =
        topdown_bottleneck(&difference->tables[side]->topdown, row->sides[side].metrics);
    return node && node->binding == difference->metrics.items[share].places[side];
}

/* Empty for a share that is the bottleneck on neither side. */
static const char *bottleneck_mark(const struct difference *difference, const struct difference_row *row,
                                   size_t share)
{
    bool was_bottleneck = is_bottleneck_on(difference, row, share, SIDE_OLD);
    if (is_bottleneck_on(difference, row, share, SIDE_NEW))
        return was_bottleneck ? "  <== bottleneck" : "  <== new bottleneck";
    return was_bottleneck ? "  <== old bottleneck" : "";
}

static void add_share_line(struct grid *grid, const struct difference *difference,
                           const struct difference_row *row, size_t share)
{
    const struct metric *metric = difference_metric(difference, share);
    const struct change *change = &row->metrics[share];
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        add_metric_side(grid, difference, row, share, side, "");
    if (was_judged(change))
        grid_add_cell(grid, TONE_PLAIN, "%s%+.1f%%", noise_mark(change),
                      100 * (change->after - change->before));
    grid_skip_to_last_column(grid);
    grid_add_cell(grid, TONE_PLAIN, "%*s%s%s", LINE_INDENT * (int)metric->topdown_level, "", metric->name,
                  bottleneck_mark(difference, row, share));
}

static void add_share_lines(struct grid *grid, const struct difference *difference,
                            const struct difference_row *row, const struct id_list *shares)
{
    FOR_EACH (share, shares) {
        bool is_folded =
            metric_is_folded(difference->tables[SIDE_NEW], difference_metric(difference, *share));
        bool is_bottleneck = *bottleneck_mark(difference, row, *share) != '\0';
        if (has_value(&row->metrics[*share]) && (is_bottleneck || !is_folded))
            add_share_line(grid, difference, row, *share);
    }
}

void difference_fill_grid(struct grid *grid, const struct difference *difference,
                          const struct difference_row_list *rows, enum difference_layout layout)
{
    SCOPED(id_list) shares = {0};
    if (gives_shares_lines(difference, layout))
        list_shares(difference, &shares);
    SCOPED(id_list) metrics = {0};
    for (u32 i = 0; i < difference->metrics.count; i++)
        if (!id_list_contains(&shares, i) && metric_has_values(difference, i) &&
            !metric_is_folded(difference->tables[SIDE_NEW], difference_metric(difference, i)))
            vector_push(&metrics, i);
    if (layout == LAYOUT_DOCUMENT)
        add_key_columns(grid, difference);
    add_value_columns(grid, difference, &metrics, layout);
    if (layout == LAYOUT_TERMINAL)
        add_key_columns(grid, difference);

    FOR_EACH (row, rows) {
        if (layout == LAYOUT_DOCUMENT)
            add_key_cells(grid, difference, *row);
        add_value_cells(grid, difference, *row, &metrics, layout);
        if (layout == LAYOUT_TERMINAL)
            add_key_cells(grid, difference, *row);
        if (gives_events_lines(difference, layout))
            add_event_lines(grid, difference, *row);
        add_share_lines(grid, difference, *row, &shares);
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

/* The caller frees it. */
static char *total_text(const struct event *event, double amount, double deviation)
{
    AUTO_FREE char *mean = amount_text(event, amount);
    if (isnan(deviation))
        return TAKE(mean);
    AUTO_FREE char *spread = amount_text(event, deviation);
    return text_format("%s +-%s", mean, spread);
}

static void describe_total(const struct difference *difference, size_t index, struct text_list *legend)
{
    const struct event *event = difference_event(difference, index);
    const struct change *total = &difference->totals[index];
    AUTO_FREE char *before = total_text(event, total->before, total->deviation_before);
    AUTO_FREE char *after = total_text(event, total->after, total->deviation_after);
    bool is_marked = index == difference->sort_member && difference->events.count > 1;
    SCOPED(output) line = {0};
    output_format(&line, "%s%s: from %s to %s", event->name, is_marked ? " (sorted)" : "", before, after);
    if (total->before > 0)
        output_format(&line, " (%s%+.1f%%)", noise_mark(total), 100 * (total->after / total->before - 1));

    size_t clear_rows = count_clear_rows(difference, index);
    if (clear_rows)
        output_format(&line, "; a clear change in %zu row%s", clear_rows, plural(clear_rows));
    else
        output_text(&line, "; no clear change in any row");
    vector_push(legend, output_take(&line));
}

static void describe_metric_changes(const struct difference *difference, struct text_list *legend)
{
    size_t rows = 0;
    FOR_EACH (row, &difference->rows)
        if (has_clear_metric(difference, row))
            rows++;
    if (rows)
        vector_push(legend, text_format("Metrics: a clear change in %zu row%s", rows, plural(rows)));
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
    const char *cure = difference_has_spread(difference) ? "runs" : "samples";
    vector_push(legend, text_format("Noise hides changes below %.0f%% in the largest row, and larger ones in "
                                    "smaller rows; more %s would help",
                                    percent, cure));
}

static void describe_unsettled(const struct difference *difference, struct text_list *legend)
{
    size_t rows = 0;
    FOR_EACH (row, &difference->rows)
        if (row->events[difference->sort_member].is_unsettled)
            rows++;
    bool has_total = difference->totals[difference->sort_member].is_unsettled;
    if (!rows && !has_total)
        return;
    SCOPED(output) line = {0};
    output_text(
        &line,
        "Changed by more than sampling error, but by less than runs differ (more runs may settle it): ");
    if (has_total)
        output_text(&line, rows ? "the total and " : "the total");
    if (rows)
        output_format(&line, "%zu row%s", rows, plural(rows));
    vector_push(legend, output_take(&line));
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

void difference_make_legend(const struct difference *difference, double percent_limit,
                            enum difference_layout layout, struct text_list *legend)
{
    for (size_t i = 0; i < difference->events.count; i++)
        if (shows_event(difference, i))
            describe_total(difference, i, legend);
    describe_metric_changes(difference, legend);
    describe_noise(difference, legend);
    describe_unsettled(difference, legend);
    if (difference->totals[difference->sort_member].is_clear && !difference->is_absolute)
        text_list_add(
            legend,
            "Shares do not show the change in the total; if both runs did the same work, use --absolute");
    explain_metrics(difference, percent_limit, legend);
    if (gives_events_lines(difference, layout))
        text_list_add(legend, "Rows are of the sorted event; any other event has a line below each row in "
                              "which it clearly changed");
    if (gives_shares_lines(difference, layout))
        text_list_add(legend, "Below each row that has enough samples are the top-down shares of that row");
    else
        bottleneck_explain(legend, difference->tables[SIDE_NEW]);
    folded_metrics_explain(legend, difference->tables[SIDE_NEW]);
}

char *difference_title(const struct difference_report *report)
{
    const struct difference *first = &report->tables->items[0];
    const char *old = report->names[SIDE_OLD];
    const char *new = report->names[SIDE_NEW];
    const char *terms = first->is_absolute ? "counts" : "shares of each total";
    if (!difference_has_spread(first))
        return text_format("From %s to %s, in %s. ~ marks a change within sampling noise.", old, new, terms);
    size_t old_runs = first->runs[SIDE_OLD]->count;
    size_t new_runs = first->runs[SIDE_NEW]->count;
    return text_format("From %s (%zu run%s) to %s (%zu run%s), in %s, as means. The spread is the standard "
                       "deviation between runs. ~ marks a change within the noise.",
                       old, old_runs, plural(old_runs), new, new_runs, plural(new_runs), terms);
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
