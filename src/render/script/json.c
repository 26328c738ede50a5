/* One object on one line for each sample. */
#include "render/json.h"
#include "render/script/state.h"

static void write_frame(const struct code_table *code, struct json *json, u32 location, u32 frame_id)
{
    struct frame frame = code_frame(code, frame_id);
    const struct function *function = code_function(code, frame.function);
    const struct symbol *symbol = code_symbol_at(code, location);
    json_text(json, "symbol", symbol ? function->name : NULL);
    if (symbol)
        json_u64(json, "offset", code_address_at(code, location) - symbol->start);
    json_text(json, "dso", code_binary_at(code, location)->path);
    if (function->kind == FUNCTION_INLINED)
        json_bool(json, "inlined", true);
    if (frame.path != NO_ID) {
        json_text(json, "file", code_text(code, frame.path));
        json_u64(json, "line", frame.line);
    }
}

static void write_stack(struct script *script, struct json *json, const struct stream_sample *sample)
{
    const struct stack *stack = sample_stack(sample);
    json_begin_array(json, "stack");
    FOR_EACH (address, stack) {
        u32 location = code_finder_look_up(
            &script->finder, location_at(sample->tasks, sample->thread, address->mode, address->address));
        struct frame_list frames = code_frames_at(script->code, location);
        for (u32 i = 0; i < frames.count; i++) {
            json_begin_object(json, NULL);
            json_address(json, "ip", address->address);
            write_frame(script->code, json, location, frames.items[i]);
            json_end_object(json);
        }
    }
    json_end_array(json);
    json_text(json, "stack_end", stack_end_name(sample_stack_end(sample)));
}

static void write_trace(struct script *script, struct json *json, const struct stream_sample *sample)
{
    tracepoints_fields(script->tracepoints, script->schema->list.events.items[sample->event].attr.config,
                       sample->data->tail.raw, &script->trace_fields);
    json_begin_object(json, "trace");
    FOR_EACH (field, &script->trace_fields) {
        SCOPED(output) text = {0};
        for (size_t i = 0; field->kind >= TRACE_TEXT && i < field->bytes.size; i++)
            output_format(&text, field->kind == TRACE_TEXT ? "%c" : "%02x", field->bytes.bytes[i]);
        if (field->kind >= TRACE_TEXT)
            json_text(json, field->name, output_peek(&text));
        else if (field->kind == TRACE_SIGNED)
            json_i64(json, field->name, (i64)field->number);
        else
            (field->kind == TRACE_POINTER ? json_address : json_u64)(json, field->name, field->number);
    }
    json_end_object(json);
}

static void write_branches(struct json *json, struct words branches)
{
    json_begin_array(json, "branches");
    for (size_t i = 0; i < branches.count / BRANCH_WORDS; i++) {
        struct branch branch = branch_at(branches, i);
        json_begin_object(json, NULL);
        json_address(json, "from", branch.from);
        json_address(json, "to", branch.to);
        json_bool(json, "mispredicted", branch.prediction == 'M');
        json_u64(json, "cycles", branch.cycles);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_values(struct json *json, const struct event_list *events,
                         const struct stream_sample *sample)
{
    json_text(json, "event", events->events.items[sample->event].name);
    json_id(json, "group", event_group_number(events, sample->event));
    json_u64(json, "period", sample->charge_count ? sample->charges[0].period : 0);
    json_begin_array(json, "values");
    for (size_t i = 0; i < sample->charge_count; i++) {
        json_begin_object(json, NULL);
        json_text(json, "event", events->events.items[sample->charges[i].event].name);
        json_u64(json, "period", sample->charges[i].period);
        json_end_object(json);
    }
    json_end_array(json);
}

void script_write_json(struct script *script, const struct stream_sample *sample)
{
    const struct sample *data = sample->data;
    u64 fields = script->fields[sample->event];
    struct json json = {.output = script->output};
    json_begin_object(&json, NULL);
    json_u64(&json, "version", JSON_VERSION);
    json_text(&json, "comm", tasks_name_of(sample->tasks, sample->thread));
    json_id(&json, "pid", data->pid);
    json_id(&json, "tid", data->tid);
    json_id(&json, "cpu", data->cpu);
    json_u64(&json, "time", data->time);
    write_values(&json, &script->schema->list, sample);
    if (fields & BIT(FIELD_IP)) {
        u32 location = code_finder_look_up(&script->finder, sample_location(sample));
        json_address(&json, "ip", data->ip);
        write_frame(script->code, &json, location, code_own_frame(script->code, location));
    }
    if (data->fields & PERF_SAMPLE_ADDR)
        json_address(&json, "addr", data->address);
    if (script_shows_stack(script, sample->event))
        write_stack(script, &json, sample);
    if (fields & BIT(FIELD_TRACE))
        write_trace(script, &json, sample);
    if (data->fields & PERF_SAMPLE_BRANCH_STACK)
        write_branches(&json, data->tail.branches);
    json_end_object(&json);
}
