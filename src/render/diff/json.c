#include "render/json.h"
#include "render/diff/difference.h"

static const char *const side_names[SIDE_COUNT] = {"old", "new"};

static void write_verdict(struct json *json, const struct change *change)
{
    json_double(json, "change", change->after - change->before);
    json_double(json, "noise", change->noise);
    json_bool(json, "clear", change->is_clear);
}

/* Without a row it writes the totals. */
static void write_events(struct json *json, const struct difference *difference,
                         const struct difference_row *row)
{
    json_begin_array(json, row ? "self" : "events");
    for (size_t i = 0; i < difference->events.count; i++) {
        json_begin_object(json, NULL);
        if (!row)
            json_text(json, "name", difference_event(difference, i)->name);
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            u32 member = difference->events.items[i].places[side];
            struct weight weight =
                (row ? row->sides[side].weights : difference->tables[side]->totals)[member];
            json_begin_object(json, side_names[side]);
            json_u64(json, "samples", weight.samples);
            json_u64(json, "period", weight.period);
            json_double(json, "percent", table_percent(difference->tables[side], member, weight));
            if (!row)
                json_double(json, "scale", rotation_scale(difference_count(difference, side, i)));
            json_end_object(json);
        }
        write_verdict(json, row ? &row->events[i] : &difference->totals[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_metrics(struct json *json, const struct difference *difference,
                          const struct difference_row *row)
{
    json_begin_array(json, "metrics");
    for (size_t i = 0; i < difference->metrics.count; i++) {
        const u32 *places = difference->metrics.items[i].places;
        json_begin_object(json, NULL);
        json_text(json, "name", difference->tables[SIDE_OLD]->metrics.items[places[SIDE_OLD]].metric->name);
        for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            const struct estimate *estimate = &row->sides[side].metrics[places[side]];
            json_begin_object(json, side_names[side]);
            json_double(json, "value", estimate->value);
            json_double(json, "error", estimate->error);
            json_text(json, "withheld", estimate->withheld);
            json_end_object(json);
        }
        write_verdict(json, &row->metrics[i]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_row(struct json *json, const struct difference *difference,
                      const struct difference_row *row)
{
    const struct sort_key_list *keys = &difference->tables[SIDE_OLD]->settings->keys;
    const char *presence = difference_row_presence(difference, row);
    json_begin_object(json, NULL);
    for (size_t i = 0; i < keys->count; i++)
        json_text(json, keys->items[i].dimension->name, string_table_text(&difference->texts, row->names[i]));
    json_text(json, "presence", presence ? presence : "both");
    write_events(json, difference, row);
    write_metrics(json, difference, row);
    json_end_object(json);
}

void difference_write_json(const struct difference_report *report, struct output *output)
{
    struct json json = json_begin_document(output, 4);
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        json_text(&json, side_names[side], report->names[side]);
    json_text(&json, "terms", report->tables->items[0].is_absolute ? "absolute" : "share");
    json_notes(&json, report->notes);
    json_begin_array(&json, "tables");
    FOR_EACH (difference, report->tables) {
        json_begin_object(&json, NULL);
        write_events(&json, difference, NULL);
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
