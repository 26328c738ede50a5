#include "render/json.h"
#include "render/report.h"

static void write_weight(struct json *json, struct weight weight)
{
    json_u64(json, "samples", weight.samples);
    json_u64(json, "period", weight.period);
}

static void write_events(struct json *json, const struct table *table)
{
    json_begin_array(json, "events");
    for (size_t i = 0; i < table->events.count; i++) {
        json_begin_object(json, NULL);
        json_text(json, "name", table_event(table, i)->name);
        json_id(json, "group", event_group_number(table->profile->events, table->events.items[i]));
        write_weight(json, table->totals[i]);
        json_text(json, "unit", event_is_clock(&table_event(table, i)->attr) ? "ns" : NULL);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_weights(struct json *json, const char *key, const struct table *table,
                          const struct weight *weights)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < table->events.count; i++) {
        json_begin_object(json, NULL);
        write_weight(json, weights[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_row(struct json *json, const struct table *table, const struct row *row)
{
    json_begin_object(json, NULL);
    for (size_t i = 0; i < table->keys->count; i++) {
        const struct sort_key *key = table->keys->items[i];
        if (key->text_of)
            json_text(json, key->name, key->text_of(table->profile, row->values[i]));
        else
            json_i64(json, key->name, key->number_of(row->values[i]));
    }
    write_weights(json, "self", table, row->self);
    json_begin_array(json, "metrics");
    json_end_array(json);
    json_end_object(json);
}

void report_write_json(const struct report *report, struct output *output)
{
    struct json json = json_begin_document(output, 4);
    json_u64(&json, "samples", report->tally->samples);
    json_u64(&json, "lost", tally_lost(report->tally));
    json_texts(&json, "notes", report->notes->texts.items, report->notes->texts.count);
    json_begin_array(&json, "tables");
    FOR_EACH (table, report->tables) {
        json_begin_object(&json, NULL);
        write_events(&json, table);
        json_u64(&json, "sorted_by", table->sorted_by);
        json_begin_array(&json, "rows");
        FOR_EACH (row, &table->rows)
            write_row(&json, table, row);
        json_end_array(&json);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}
