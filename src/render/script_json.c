/* One object on one line for each sample. */
#include "render/json.h"
#include "render/script_state.h"

static void write_frame(struct script *script, struct json *json, u32 location, u32 frame_id)
{
    struct places *places = &script->places;
    struct binary *binary = places_binary_of(places, location);
    struct frame frame = places->frames.items[frame_id];
    u32 real = places_function_of(places, location);
    const struct symbol *symbol = places->functions.items[real].symbol;
    json_text(json, "symbol", symbol ? places_function_name(places, frame.function) : NULL);
    if (symbol)
        json_u64(json, "offset",
                 binary_address_of(binary, places->locations.items[location].offset) - symbol->start);
    json_text(json, "dso", binary->path);
    if (frame.function != real)
        json_bool(json, "inlined", true);
    if (frame.file != NO_ID) {
        json_text(json, "file", string_table_text(&places->texts, frame.file));
        json_u64(json, "line", frame.line);
    }
}

static u32 locate(struct script *script, const struct hit *hit, u32 mode, u64 address)
{
    return places_intern(&script->places, location_at(&script->replay.tasks, hit->thread, mode, address));
}

static void write_stack(struct script *script, struct json *json, const struct hit *hit)
{
    json_begin_array(json, "stack");
    FOR_EACH (step, &script->stack) {
        u32 location = locate(script, hit, (u32)step->mode, step->address);
        struct frame_span span = places_frames_of(&script->places, location);
        for (u32 i = 0; i < span.count; i++) {
            json_begin_object(json, NULL);
            json_address(json, "ip", step->address);
            write_frame(script, json, location, script->places.frame_lists.items[span.first + i]);
            json_end_object(json);
        }
    }
    json_end_array(json);
    json_text(json, "stack_end",
              stack_end_name(stack_end_of(&script->stack, &script->replay.tasks, hit->thread)));
}

static void write_trace(struct script *script, struct json *json, const struct hit *hit)
{
    tracepoints_fields(script->tracepoints, script->replay.schema->list.events.items[hit->event].attr.config,
                       hit->sample->tail.raw, &script->trace_fields);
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

static void write_values(struct json *json, const struct event_list *events, const struct hit *hit)
{
    json_text(json, "event", events->events.items[hit->event].name);
    json_id(json, "group", event_group_number(events, hit->event));
    json_u64(json, "period", hit->charge_count ? hit->charges[0].period : 0);
    json_begin_array(json, "values");
    for (size_t i = 0; i < hit->charge_count; i++) {
        json_begin_object(json, NULL);
        json_text(json, "event", events->events.items[hit->charges[i].event].name);
        json_u64(json, "period", hit->charges[i].period);
        json_end_object(json);
    }
    json_end_array(json);
}

void script_write_json(struct script *script, const struct hit *hit)
{
    const struct sample *sample = hit->sample;
    u64 fields = script->fields[hit->event];
    struct json json = {.output = script->output};
    json_begin_object(&json, NULL);
    json_u64(&json, "version", JSON_VERSION);
    json_text(&json, "comm", tasks_name_of(&script->replay.tasks, hit->thread));
    json_id(&json, "pid", sample->pid);
    json_id(&json, "tid", sample->tid);
    json_id(&json, "cpu", sample->cpu);
    json_u64(&json, "time", sample->time);
    write_values(&json, &script->replay.schema->list, hit);
    if (fields & BIT(FIELD_IP)) {
        u32 location = locate(script, hit, sample->cpu_mode, sample->ip);
        json_address(&json, "ip", sample->ip);
        write_frame(script, &json, location, places_frames_of(&script->places, location).own);
    }
    if (sample->fields & PERF_SAMPLE_ADDR)
        json_address(&json, "addr", sample->address);
    if (script_shows_stack(script, hit->event))
        write_stack(script, &json, hit);
    if (fields & BIT(FIELD_TRACE))
        write_trace(script, &json, hit);
    if (sample->fields & PERF_SAMPLE_BRANCH_STACK)
        write_branches(&json, sample->tail.branches);
    json_end_object(&json);
}
