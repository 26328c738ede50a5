/* A difference as one JSON document. */
#include "render/json.h"
#include "render/bottleneck.h"
#include "render/diff/difference.h"

static const char *const side_names[SIDE_COUNT] = {"old", "new"};

static void write_verdict(struct json *json, const struct change *change)
{
    json_double(json, "change", change->after - change->before);
    json_double(json, "noise", change->noise);
    json_bool(json, "clear", change->is_clear);
    json_begin_object(json, "deviation");
    json_double(json, "old", change->deviation_before);
    json_double(json, "new", change->deviation_after);
    json_end_object(json);
}

static void write_weight(struct json *json, const struct table *table, size_t member, struct weight weight)
{
    json_u64(json, "samples", weight.samples);
    json_u64(json, "period", weight.period);
    json_double(json, "percent", table_percent(table, member, weight));
}

static void write_totals(struct json *json, const struct difference *difference)
{
    json_begin_array(json, "events");
    for (size_t i = 0; i < difference->events.count; i++) {
        json_begin_object(json, NULL);
        json_text(json, "name", difference_event(difference, i)->name);
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            const struct table *table = difference->tables[side];
            u32 member = difference->events.items[i].places[side];
            json_begin_object(json, side_names[side]);
            write_weight(json, table, member, table->totals[member]);
            json_double(json, "scale", difference_scale(difference, side, i));
            json_end_object(json);
        }
        write_verdict(json, &difference->totals[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_weights(struct json *json, const struct difference *difference,
                          const struct difference_row *row)
{
    json_begin_array(json, "self");
    for (size_t i = 0; i < difference->events.count; i++) {
        json_begin_object(json, NULL);
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            u32 member = difference->events.items[i].places[side];
            json_begin_object(json, side_names[side]);
            write_weight(json, difference->tables[side], member, row->sides[side].weights[member]);
            json_end_object(json);
        }
        write_verdict(json, &row->events[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_metrics(struct json *json, const struct difference *difference,
                          const struct difference_row *row)
{
    json_begin_array(json, "metrics");
    for (size_t i = 0; i < difference->metrics.count; i++) {
        json_begin_object(json, NULL);
        json_text(json, "name", difference_metric(difference, i)->name);
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            const struct estimate *estimate = difference_estimate(difference, row, side, i);
            json_begin_object(json, side_names[side]);
            json_double(json, "value", estimate->value);
            json_double(json, "error", estimate->error);
            json_text(json, "withheld", estimate->withheld);
            if (estimate->is_bridged)
                json_bool(json, "estimate", true);
            json_end_object(json);
        }
        write_verdict(json, &row->metrics[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_bottlenecks(struct json *json, const struct difference *difference,
                              const struct difference_row *row)
{
    json_begin_object(json, "bottleneck");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        json_text(json, side_names[side],
                  bottleneck_name(difference->tables[side], row->sides[side].metrics));
    json_end_object(json);
}

static void write_row(struct json *json, const struct difference *difference,
                      const struct difference_row *row)
{
    const struct sort_key_list *keys = difference_keys(difference);
    const char *presence = difference_row_presence(difference, row);
    json_begin_object(json, NULL);
    for (size_t i = 0; i < keys->count; i++)
        json_text(json, keys->items[i].dimension->name, difference_row_name(difference, row, i));
    json_text(json, "presence", presence ? presence : "both");
    write_weights(json, difference, row);
    write_metrics(json, difference, row);
    if (difference_has_topdown(difference))
        write_bottlenecks(json, difference, row);
    json_end_object(json);
}

static void write_runs(struct json *json, const struct difference *difference)
{
    json_begin_object(json, "runs");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        json_begin_array(json, side_names[side]);
        FOR_EACH (run, difference->runs[side])
            json_text(json, NULL, run->name);
        json_end_array(json);
    }
    json_end_object(json);
}

void difference_write_json(const struct difference_report *report, struct output *output)
{
    struct json json = json_begin_document(output, 4);
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        json_text(&json, side_names[side], report->names[side]);
    write_runs(&json, &report->tables->items[0]);
    json_text(&json, "terms", report->tables->items[0].is_absolute ? "absolute" : "share");
    json_notes(&json, report->notes);
    json_begin_array(&json, "tables");
    FOR_EACH (difference, report->tables) {
        json_begin_object(&json, NULL);
        write_totals(&json, difference);
        json_u64(&json, "sorted_by", difference->sort_member);
        json_begin_array(&json, "rows");
        FOR_EACH (row, &difference->rows)
            if (difference_row_reaches(difference, row, report->percent_limit))
                write_row(&json, difference, row);
        json_end_array(&json);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
}
