#include "render/calls/calls.h"
#include "render/duration.h"
#include "render/metric.h"

static void write_events(struct json *json, const struct call_setup *setup,
                         const struct function_calls *function)
{
    json_begin_array(json, "events");
    const struct spread *spread = &function->spreads[FIRST_EVENT_QUANTITY];
    FOR_EACH (event, &setup->events.events) {
        json_begin_object(json, NULL);
        json_text(json, "name", event->name);
        json_u64(json, "calls", spread->count);
        json_spread_keys(json, spread++);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_slow_call(struct json *json, const struct call_setup *setup, const struct slow_call *slow)
{
    json_begin_object(json, NULL);
    json_u64(json, "duration", slow->duration);
    json_u64(json, "time", slow->start);
    json_u64(json, "pid", slow->pid);
    json_u64(json, "tid", slow->tid);
    json_text(json, "comm", slow->thread_name);
    json_text(json, "caller", slow->caller_name);
    json_text(json, "srcline", slow->caller_line);
    json_begin_array(json, "counts");
    for (size_t i = FIRST_EVENT_QUANTITY; i < call_quantity_count(setup); i++) {
        if (slow->amounts[i] == UNKNOWN_AMOUNT)
            json_null(json, NULL);
        else
            json_u64(json, NULL, slow->amounts[i]);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_function(struct json *json, const struct call_setup *setup,
                           const struct function_calls *function)
{
    json_begin_object(json, NULL);
    json_text(json, "symbol", setup->functions.items[function->function].name);
    json_text(json, "dso", setup->functions.items[function->function].binary_name);
    json_u64(json, "calls", function->calls);
    json_u64(json, "never_returned", function->outcomes[CALL_NEVER_RETURNED]);
    json_u64(json, "still_running", function->outcomes[CALL_STILL_RUNNING]);
    json_u64(json, "jumped_away", function->outcomes[CALL_JUMPED_AWAY]);
    json_u64(json, "end_lost", function->outcomes[CALL_END_LOST]);
    json_u64(json, "end_unseen", function->outcomes[CALL_END_UNSEEN]);
    json_spread(json, "duration", &function->spreads[QUANTITY_TIME]);
    json_u64(json, "probe_time", function->probe_time);
    json_bool(json, "swamped", function_is_swamped(function));
    write_events(json, setup, function);
    json_bindings(json, &function->bindings, &setup->events);
    json_begin_array(json, "slowest");
    FOR_EACH (slow, &function->slowest)
        write_slow_call(json, setup, slow);
    json_end_array(json);
    json_end_object(json);
}

void calls_write_json(const struct call_summary *summary, const struct notes *notes, struct output *output)
{
    const struct call_setup *setup = summary->setup;
    struct json json = json_begin_document(output, 4);
    json_text(&json, "means", setup->means);
    json_begin_object(&json, "probe_cost");
    json_u64(&json, "min", setup->least_cost);
    json_u64(&json, "max", setup->most_cost);
    json_end_object(&json);
    json_u64(&json, "lost", setup->lost_records);
    json_begin_array(&json, "functions");
    FOR_EACH (function, &summary->functions)
        write_function(&json, setup, function);
    json_end_array(&json);
    json_notes(&json, notes);
    json_end_object(&json);
}
