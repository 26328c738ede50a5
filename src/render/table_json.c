#include "render/table_json.h"

void json_sampled_events(struct json *json, const struct profile *profile, const struct id_list *events,
                         const struct weight *totals)
{
    json_begin_array(json, "events");
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = &profile->events.events.items[events->items[i]];
        json_begin_object(json, NULL);
        json_text(json, "name", event->name);
        json_id(json, "group", event_group_number(&profile->events, events->items[i]));
        json_u64(json, "samples", totals[i].samples);
        json_u64(json, "period", totals[i].period);
        json_text(json, "unit", event_counts_time(event) ? "ns" : NULL);
        if (profile->replay.counts) {
            json_u64(json, "enabled", profile->replay.counts[events->items[i]].enabled);
            json_u64(json, "running", profile->replay.counts[events->items[i]].running);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

void json_row_keys(struct json *json, const struct table *table, const struct row *row)
{
    const struct sort_key_list *keys = &table->settings->keys;
    for (size_t i = 0; i < keys->count; i++) {
        const struct sort_key *key = keys->items[i];
        if (key->text_of)
            json_text(json, key->name, key->text_of(table->profile, row->values[i]));
        else
            json_i64(json, key->name, key->number_of(table->profile, row->values[i]));
        if (text_equal(key->name, "symbol") &&
            table->profile->places.functions.items[row->values[i]].kind == FUNCTION_INLINED)
            json_bool(json, "inlined", true);
    }
}

void json_health(struct json *json, struct profile *profile, const struct notes *notes)
{
    json_u64(json, "samples", profile->replay.tally.samples);
    json_u64(json, "lost", tally_lost(&profile->replay.tally));
    json_u64(json, "throttles", profile->replay.tally.throttles);
    if (profile->settings.details & (DETAIL_STACK | DETAIL_STACK_ENDS)) {
        struct stack_health health = profile_stack_health(profile);
        json_begin_object(json, "stacks");
        for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
            json_u64(json, stack_end_name(end), health.samples[end]);
        json_end_object(json);
    }
    json_texts(json, "notes", notes->texts.items, notes->texts.count);
}
