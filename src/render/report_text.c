#include "base/escape.h"
#include "render/report.h"

enum { PERCENT_WIDTH = 8, COUNT_WIDTH = 12, LONGEST_RULE = 100 };

enum column_kind { COLUMN_PERCENT, COLUMN_SAMPLES, COLUMN_PERIOD, COLUMN_KEY };

struct text_column {
    enum column_kind kind;
    const char *heading;
    size_t width; /* of a key; or of each member's number */
    size_t key;
};

struct page {
    const struct table *table;
    struct output *output;
    VECTOR(struct text_column) columns;
    struct output label;
    bool has_colour;
};

static void page_deinit(struct page *page)
{
    vector_deinit(&page->columns);
    output_deinit(&page->label);
}

static const char *label_of(struct page *page, const struct row *row, size_t key)
{
    page->label.size = 0;
    sort_key_label(page->table->keys->items[key], page->table->profile, row->values[key], &page->label);
    return output_peek(&page->label);
}

/* Wide enough that the largest number still has a space before it. */
static size_t count_width(const struct table *table, enum column_kind kind)
{
    u64 largest = 0;
    for (size_t i = 0; i < table->events.count; i++)
        largest = MAX(largest, kind == COLUMN_SAMPLES ? table->totals[i].samples : table->totals[i].period);
    size_t width = 1;
    for (; largest; largest /= 10)
        width++;
    return MAX(width, COUNT_WIDTH);
}

static void plan_columns(struct page *page, const struct report *report)
{
    const struct table *table = page->table;
    vector_push(&page->columns, (struct text_column){COLUMN_PERCENT, "Overhead", .width = PERCENT_WIDTH});
    if (report->show_samples)
        vector_push(&page->columns, (struct text_column){COLUMN_SAMPLES, "Samples",
                                                         .width = count_width(table, COLUMN_SAMPLES)});
    if (report->show_period)
        vector_push(&page->columns, (struct text_column){COLUMN_PERIOD, "Period",
                                                         .width = count_width(table, COLUMN_PERIOD)});

    for (size_t key = 0; key < table->keys->count; key++) {
        const char *heading = table->keys->items[key]->heading;
        if (!heading)
            continue;
        size_t width = strlen(heading);
        FOR_EACH (row, &table->rows) {
            size_t needed = escaped_width(label_of(page, row, key));
            width = MAX(width, needed);
        }
        vector_push(&page->columns, (struct text_column){COLUMN_KEY, heading, width, key});
    }
}

static size_t full_width(const struct page *page, const struct text_column *column)
{
    return column->kind == COLUMN_KEY ? column->width : column->width * page->table->events.count;
}

static void write_headings(struct page *page)
{
    struct output *output = page->output;
    output_text(output, "#\n#");
    FOR_EACH (column, &page->columns) {
        bool is_last = column == vector_last(&page->columns);
        int width = (int)full_width(page, column);
        output_text(output, column == page->columns.items ? " " : "  ");
        output_padded(output, column->heading, column->kind != COLUMN_KEY ? width : is_last ? 0 : -width);
    }
    output_text(output, "\n#");
    FOR_EACH (column, &page->columns) {
        size_t width = full_width(page, column);
        output_text(output, column == page->columns.items ? " " : "  ");
        output_repeat(output, '.', column == vector_last(&page->columns) ? MIN(width, LONGEST_RULE) : width);
    }
    output_text(output, "\n#\n");
}

static void write_percent(struct page *page, double percent)
{
    const char *colour = !page->has_colour || percent < 0.5 ? NULL : percent < 5 ? "\033[32m" : "\033[31m";
    output_format(page->output, "%s%7.2f%%%s", colour ? colour : "", percent, colour ? "\033[0m" : "");
}

static void write_row(struct page *page, const struct row *row)
{
    const struct table *table = page->table;
    FOR_EACH (column, &page->columns) {
        output_text(page->output, "  ");
        if (column->kind == COLUMN_KEY) {
            int width = column == vector_last(&page->columns) ? 0 : (int)column->width;
            output_padded(page->output, label_of(page, row, column->key), -width);
            continue;
        }
        for (size_t i = 0; i < table->events.count; i++) {
            if (column->kind == COLUMN_PERCENT)
                write_percent(page, table_percent(table, i, row->self[i]));
            else
                output_decimal(page->output,
                               column->kind == COLUMN_SAMPLES ? row->self[i].samples : row->self[i].period,
                               column->width);
        }
    }
    output_char(page->output, '\n');
}

static void write_title(const struct table *table, struct output *output)
{
    u64 samples = 0;
    for (size_t i = 0; i < table->events.count; i++)
        samples += table->totals[i].samples;
    const char *magnitude = " KMG";
    for (; samples > 1000 && magnitude[1]; magnitude++)
        samples /= 1000;
    output_format(output, "# Samples: %llu%c of event%s '", samples, *magnitude,
                  table->events.count > 1 ? "s" : "");

    if (table->is_group) {
        const char *name = event_group_of(table->profile->events, table->events.items[0])->name;
        output_escaped(output, name ? name : "anon group");
        output_text(output, " { ");
    }
    for (size_t i = 0; i < table->events.count; i++) {
        output_text(output, i ? ", " : "");
        output_escaped(output, table_event(table, i)->name);
    }
    output_text(output, table->is_group ? " }'\n" : "'\n");
}

/* perf adds up a group's counts, nanoseconds and faults alike. Each event has its own line here. */
static void write_totals(const struct table *table, struct output *output)
{
    for (size_t i = 0; i < table->events.count; i++) {
        const struct event *event = table_event(table, i);
        struct weight total = table->totals[i];
        output_format(output, "# Event count (approx.): %llu %s", total.period,
                      event_is_clock(&event->attr) ? "ns" : "events");
        if (event->unit) {
            output_format(output, " (%.2f ", (double)total.period * event->scale);
            output_escaped(output, event->unit);
            output_char(output, ')');
        }
        output_text(output, " of ");
        output_escaped(output, event->name);
        output_format(output, " in %llu sample%s", total.samples, total.samples == 1 ? "" : "s");
        if (table->events.count > 1)
            output_format(output, ", column %zu%s", i, i == table->sorted_by ? " (sorted)" : "");
        output_char(output, '\n');
    }
}

static void write_table(const struct report *report, const struct table *table, struct output *output)
{
    SCOPED(page) page = {.table = table, .output = output, .has_colour = output_wants_colour(output)};
    plan_columns(&page, report);
    if (!report->quiet) {
        write_title(table, output);
        write_totals(table, output);
        write_headings(&page);
    }
    FOR_EACH (row, &table->rows)
        write_row(&page, row);
}

void report_write_text(const struct report *report, struct output *output)
{
    if (!report->quiet)
        output_format(output, "# Total Lost Samples: %llu\n#\n", tally_lost(report->tally));
    FOR_EACH (table, report->tables) {
        output_text(output, table == report->tables->items ? "" : "\n\n");
        write_table(report, table, output);
    }
}
