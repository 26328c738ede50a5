#include "base/io/escape.h"
#include "render/diff/difference.h"
#include "render/metric.h"

#include <math.h>

/* Cells row by row, the headings first. Numbers stand on the right, and the keys, which come last, on the
 * left. */
struct sheet {
    struct text_list cells;
    size_t columns, first_key;
    struct id_list shown_metrics;
};

static void sheet_deinit(struct sheet *sheet)
{
    text_list_deinit(&sheet->cells);
    id_list_deinit(&sheet->shown_metrics);
}

static char *amount_text(const struct event *event, double amount, const char *sign)
{
    bool is_time = event_counts_time(event);
    return text_format("%s%s%s", sign, group_decimals(is_time ? amount / NS_PER_MS : amount, is_time).text,
                       is_time ? "ms" : "");
}

static char *step_text(const struct difference *difference, const struct event *event,
                       const struct change *change)
{
    double step = change->after - change->before;
    const char *sign = change->is_clear ? step < 0 ? "-" : "+" : step < 0 ? "~-" : "~+";
    return difference->is_absolute ? amount_text(event, fabs(step), sign)
                                   : text_format("%s%.2f%%", sign, fabs(step));
}

static void add_headings(struct sheet *sheet, const struct difference *difference)
{
    const struct table *table = difference->tables[SIDE_NEW];
    for (size_t i = 0; i < difference->events.count; i++) {
        vector_push(&sheet->cells, difference->events.count > 1
                                       ? text_format("Old %s", difference_event(difference, i)->name)
                                       : text_copy("Old"));
        text_list_split(&sheet->cells, "New Change", " ");
    }
    FOR_EACH (index, &sheet->shown_metrics) {
        vector_push(
            &sheet->cells,
            text_format(
                "Old %s",
                table->metrics.items[difference->metrics.items[*index].places[SIDE_NEW]].metric->name));
        text_list_add(&sheet->cells, "New");
    }
    sheet->first_key = sheet->cells.count;
    FOR_EACH_KEY (key, &table->settings->keys)
        text_list_add(&sheet->cells, key->heading);
    sheet->columns = sheet->cells.count;
}

static void add_row(struct sheet *sheet, const struct difference *difference,
                    const struct difference_row *row, struct text_list *legend)
{
    for (size_t i = 0; i < difference->events.count; i++) {
        const struct event *event = difference_event(difference, i);
        const double values[] = {row->events[i].before, row->events[i].after};
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
            vector_push(&sheet->cells, difference->is_absolute ? amount_text(event, values[side], "")
                                                               : text_format("%.2f%%", values[side]));
        vector_push(&sheet->cells, step_text(difference, event, &row->events[i]));
    }
    FOR_EACH (index, &sheet->shown_metrics) {
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            u32 place = difference->metrics.items[*index].places[side];
            SCOPED(output) text = {0};
            output_text(&text, side == SIDE_NEW && !isnan(row->metrics[*index].noise) &&
                                       !row->metrics[*index].is_clear
                                   ? "~"
                                   : "");
            estimate_write(&text, difference->tables[side]->metrics.items[place].metric,
                           &row->sides[side].metrics[place]);
            vector_push(&sheet->cells, output_take(&text));
        }
    }
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        estimates_explain(legend, &difference->tables[side]->metrics, row->sides[side].metrics);
    const char *presence = difference_row_presence(difference, row);
    for (size_t key = 0, count = sheet->columns - sheet->first_key; key < count; key++) {
        const char *name = string_table_text(&difference->texts, row->names[key]);
        vector_push(&sheet->cells,
                    presence && key == count - 1 ? text_format("%s (%s)", name, presence) : text_copy(name));
    }
}

static void write_sheet(const struct sheet *sheet, struct output *output)
{
    AUTO_FREE size_t *widths = NEW_ARRAY(size_t, sheet->columns);
    for (size_t i = 0; i < sheet->cells.count; i++)
        widths[i % sheet->columns] = MAX(widths[i % sheet->columns], escaped_width(sheet->cells.items[i]));
    widths[sheet->columns - 1] = 0;
    for (size_t i = 0; i < sheet->cells.count; i++) {
        size_t column = i % sheet->columns;
        output_text(output, i ? "  " : "# ");
        output_padded(output, sheet->cells.items[i],
                      (int)widths[column] * (column < sheet->first_key ? 1 : -1));
        output_text(output, column == sheet->columns - 1 ? "\n" : "");
    }
}

static void describe_totals(const struct difference *difference, struct text_list *legend)
{
    for (size_t i = 0; i < difference->events.count; i++) {
        const struct event *event = difference_event(difference, i);
        const struct change *total = &difference->totals[i];
        AUTO_FREE char *before = amount_text(event, total->before, "");
        AUTO_FREE char *after = amount_text(event, total->after, "");
        AUTO_FREE char *step = total->before > 0 ? text_format(" (%s%+.1f%%)", total->is_clear ? "" : "~",
                                                               100 * (total->after / total->before - 1))
                                                 : text_copy("");
        size_t clear = 0;
        FOR_EACH (row, &difference->rows)
            clear += row->events[i].is_clear;
        AUTO_FREE char *verdict =
            clear ? text_format("a clear change in %zu row%s", clear, clear > 1 ? "s" : "")
                  : text_copy("no clear change in any row");
        vector_push(
            legend,
            text_format("%s%s: %s, then %s%s; %s", event->name,
                        i == difference->sort_member && difference->events.count > 1 ? " (sorted)" : "",
                        before, after, step, verdict));
    }
    const struct change *total = &difference->totals[difference->sort_member], *largest = NULL;
    FOR_EACH (row, &difference->rows)
        largest = !largest || row->events[difference->sort_member].before > largest->before
                      ? &row->events[difference->sort_member]
                      : largest;
    if (largest && largest->before > 0)
        vector_push(
            legend,
            text_format(
                "Noise is %.0f%% of the largest row, and more of smaller ones; more samples lessen it",
                100 * largest->noise / largest->before));
    if (total->is_clear && !difference->is_absolute)
        text_list_add(
            legend,
            "Shares do not show the change in the total; if both runs did the same work, use --absolute");
}

static void write_difference(const struct difference_report *report, const struct difference *difference,
                             struct output *output)
{
    SCOPED(sheet) sheet = {0};
    SCOPED(text_list) legend = {0};
    describe_totals(difference, &legend);
    for (u32 i = 0; i < difference->metrics.count; i++) {
        bool has_value = false;
        FOR_EACH (row, &difference->rows)
            has_value |= !isnan(row->metrics[i].before) || !isnan(row->metrics[i].after);
        if (has_value)
            vector_push(&sheet.shown_metrics, i);
    }
    add_headings(&sheet, difference);
    FOR_EACH (row, &difference->rows)
        if (difference_row_reaches(difference, row, report->percent_limit))
            add_row(&sheet, difference, row, &legend);
    output_text(output, "#\n");
    legend_write(&legend, output);
    output_text(output, "#\n");
    write_sheet(&sheet, output);
}

void difference_write_text(const struct difference_report *report, struct output *output)
{
    SCOPED(text_list) title = {0};
    vector_push(&title,
                text_format("From %s to %s, in %s. ~ marks a change within sampling noise.",
                            report->names[SIDE_OLD], report->names[SIDE_NEW],
                            report->tables->items[0].is_absolute ? "counts" : "shares of each total"));
    legend_write(&title, output);
    FOR_EACH (difference, report->tables)
        write_difference(report, difference, output);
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
