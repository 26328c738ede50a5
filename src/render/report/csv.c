/* One line for each row and event, so that the tables of different groups have the same columns. */
#include "render/csv.h"
#include "render/report/report.h"

static void write_weight(struct output *output, const struct table *table, size_t member,
                         struct weight weight)
{
    output_format(output, ",%llu,%llu,%.4f", weight.samples, weight.period,
                  table_percent(table, member, weight));
}

static void write_metrics(struct output *output, const struct table *table, const struct row *row,
                          const struct text_list *names)
{
    FOR_EACH (name, names) {
        size_t i = 0;
        while (i < table->metrics.count &&
               (!text_equal(table->metrics.items[i].metric->name, *name) || row->metrics[i].withheld))
            i++;
        if (i < table->metrics.count)
            output_format(output, ",%.9g,%.3g", row->metrics[i].value, row->metrics[i].error);
        else
            output_text(output, ",,");
    }
}

static void write_line(struct output *output, const struct table *table, const struct row *row, size_t member)
{
    const struct sort_key_list *keys = &table->settings->keys;
    u32 group = event_group_number(profile_events(table->profile), table->events.items[member]);
    csv_text(output, table_event(table, member)->name, ",");
    output_format(output, group == NO_ID ? "," : ",%u", group);
    for (size_t i = 0; i < keys->count; i++) {
        output_char(output, ',');
        const struct dimension *dimension = table_dimension(table, i);
        if (dimension->form == VALUE_TEXT)
            csv_text(output, table_text(table, row, i), ",");
        else
            dimension_write_plain(dimension, profile_value_names(table->profile), row->values[i], output);
    }
    write_weight(output, table, member, row->self[member]);
    if (row->children)
        write_weight(output, table, member, row->children[member]);
}

static void write_heading(struct output *output, const struct table_settings *settings,
                          const struct text_list *metrics)
{
    output_text(output, "event,group");
    FOR_EACH_KEY (key, &settings->keys)
        output_format(output, ",%s", key->dimension->name);
    output_text(output, ",samples,period,percent");
    output_text(output, settings->with_children ? ",children_samples,children_period,children_percent" : "");
    FOR_EACH (name, metrics) {
        AUTO_FREE char *error = text_format("%s_error", *name);
        output_char(output, ',');
        csv_text(output, *name, ",");
        output_char(output, ',');
        csv_text(output, error, ",");
    }
    output_char(output, '\n');
}

void report_write_csv(const struct report *report, struct output *output)
{
    SCOPED(text_list) metrics = {0};
    FOR_EACH (table, report->tables)
        FOR_EACH (binding, &table->metrics)
            if (!text_list_contains(&metrics, binding->metric->name))
                text_list_add(&metrics, binding->metric->name);
    if (report->tables->count && !report->layout->quiet)
        write_heading(output, report->tables->items[0].settings, &metrics);
    FOR_EACH (table, report->tables) {
        SCOPED(shown_rows) rows;
        shown_rows_init(&rows, table, report->layout);
        FOR_EACH (row, &rows) {
            for (size_t member = 0; member < table->events.count; member++) {
                write_line(output, table, row, member);
                write_metrics(output, table, row, &metrics);
                output_char(output, '\n');
            }
        }
    }
}
