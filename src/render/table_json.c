#include "render/table_json.h"

static void write_setup(struct json *json, const struct profile *profile, u32 event)
{
    u32 number = profile_event(profile, event)->setup;
    const struct setup *setup = &profile_setups(profile)->items[number];
    json_begin_object(json, "setup");
    json_u64(json, "number", number + 1);
    json_text(json, "description", setup->description);
    json_u64(json, "recordings", setup->recordings);
    json_u64(json, "recordings_in_ratios", setup->recordings_in_ratios);
    json_end_object(json);
}

void json_sampled_events(struct json *json, const struct profile *profile, const struct id_list *events,
                         const struct weight *totals)
{
    const struct count *counts = profile_evidence(profile, events).counts;
    if (profile_setups(profile)->count)
        write_setup(json, profile, events->items[0]);
    json_begin_array(json, "events");
    for (size_t i = 0; i < events->count; i++) {
        const struct event *event = profile_event(profile, events->items[i]);
        json_begin_object(json, NULL);
        json_text(json, "name", event->name);
        json_id(json, "group", event_group_number(profile_events(profile), events->items[i]));
        json_u64(json, "samples", totals[i].samples);
        json_u64(json, "period", totals[i].period);
        bool is_time = event_counts_time(event) && !profile_settings(profile)->weighs_by_latency;
        json_text(json, "unit", is_time ? "ns" : NULL);
        if (counts) {
            json_u64(json, "enabled", counts[events->items[i]].enabled);
            json_u64(json, "running", counts[events->items[i]].running);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

void json_row_keys(struct json *json, const struct table *table, const struct row *row, size_t key_count)
{
    for (size_t i = 0; i < key_count; i++) {
        const struct dimension *dimension = table_dimension(table, i);
        u64 value = table_value(table, row, i);
        if (dimension_lacks_value(dimension, profile_value_names(table->profile), value))
            json_null(json, dimension->name);
        else if (dimension->form == VALUE_TEXT)
            json_text(json, dimension->name, table_text(table, row, i));
        else if (dimension->is_unsigned)
            json_u64(json, dimension->name, value);
        else if (dimension->form == VALUE_NUMBER)
            json_i64(json, dimension->name, dimension_number(dimension, value));
        else
            json_address(json, dimension->name, value);
        bool is_function = dimension == dimension_of(DIMENSION_SYMBOL);
        if (is_function && code_function(table->code, (u32)value)->kind == FUNCTION_INLINED)
            json_bool(json, "inlined", true);
    }
}

void json_health(struct json *json, const struct profile *profile, const struct notes *notes)
{
    const struct sample_counts *counts = profile_sample_counts(profile);
    json_u64(json, "samples", counts->samples);
    json_u64(json, "lost", sample_counts_lost(counts));
    json_u64(json, "throttles", counts->throttles);
    if (profile_settings(profile)->stacks != STACKS_IGNORED) {
        struct stack_health health = profile_stack_health(profile);
        json_begin_object(json, "stacks");
        for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
            json_u64(json, stack_end_name(end), health.samples[end]);
        json_end_object(json);
    }
    json_notes(json, notes);
}
