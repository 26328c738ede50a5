#include "render/script/json.h"

#include "perfdata/access.h"
#include "render/json.h"
#include "replay/stacks/stack_health.h"

struct json_printer {
    struct script_setup setup;
    const struct code_table *code;        /* the finder's */
    struct trace_field_list trace_fields; /* of the last sample; kept for its memory */
};

struct json_printer *json_printer_create(const struct script_setup *setup)
{
    struct json_printer *printer = NEW(struct json_printer);
    printer->setup = *setup;
    printer->code = code_finder_table(setup->finder);
    return printer;
}

void json_printer_destroy(struct json_printer *printer)
{
    vector_deinit(&printer->trace_fields);
    free(printer);
}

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

static void write_stack(struct json_printer *printer, struct json *json, const struct stream_sample *sample)
{
    const struct stack *stack = sample_stack(sample);
    json_begin_array(json, "stack");
    FOR_EACH (address, stack) {
        struct location place = location_at(sample->tasks, sample->thread, address->mode, address->address);
        u32 location = code_finder_look_up(printer->setup.finder, place);
        struct frame_list frames = code_frames_at(printer->code, location);
        for (u32 i = 0; i < frames.count; i++) {
            json_begin_object(json, NULL);
            json_address(json, "ip", address->address);
            write_frame(printer->code, json, location, frames.items[i]);
            json_end_object(json);
        }
    }
    json_end_array(json);
    json_text(json, "stack_end", stack_end_name(sample_stack_end(sample)));
}

/* A text as it is, and other bytes in hexadecimal. */
static void write_trace_bytes(struct json *json, const struct trace_field *field)
{
    SCOPED(output) text = {0};
    if (field->kind == TRACE_TEXT)
        output_bytes(&text, field->bytes.bytes, field->bytes.size);
    else
        for (size_t i = 0; i < field->bytes.size; i++)
            output_format(&text, "%02x", field->bytes.bytes[i]);
    json_text(json, field->name, output_peek(&text));
}

static void write_trace_field(struct json *json, const struct trace_field *field)
{
    if (field->kind >= TRACE_TEXT)
        write_trace_bytes(json, field);
    else if (field->kind == TRACE_SIGNED)
        json_i64(json, field->name, (i64)field->number);
    else if (field->kind == TRACE_POINTER)
        json_address(json, field->name, field->number);
    else
        json_u64(json, field->name, field->number);
}

static void write_trace(struct json_printer *printer, struct json *json, const struct stream_sample *sample)
{
    u64 tracepoint = printer->setup.schema->list.events.items[sample->event].attr.config;
    tracepoints_fields(printer->setup.tracepoints, tracepoint, sample->data->tail.raw,
                       &printer->trace_fields);
    json_begin_object(json, "trace");
    FOR_EACH (field, &printer->trace_fields)
        write_trace_field(json, field);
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

static void write_source_part(struct json *json, const char *key, u64 source,
                              void (*write_name)(u64 source, struct output *text))
{
    SCOPED(output) name = {0};
    write_name(source, &name);
    json_text(json, key, output_peek(&name));
}

static void write_data_source(struct json *json, u64 source)
{
    json_address(json, "data_src", source);
    json_text(json, "op", source_operation_name(source));
    write_source_part(json, "mem", source, source_write_level);
    write_source_part(json, "snoop", source, source_write_snoop);
    write_source_part(json, "tlb", source, source_write_tlb);
    json_text(json, "locked", source_lock_name(source));
    write_source_part(json, "blocked", source, source_write_blocking);
}

static void write_access(struct json *json, const struct sample *sample)
{
    u64 fields = fields_implied_by(sample->fields);
    struct latencies latencies = sample_latencies(sample);
    if (fields & PERF_SAMPLE_DATA_SRC)
        write_data_source(json, sample->tail.data_source);
    if (fields & PERF_SAMPLE_WEIGHT)
        json_u64(json, "weight", latencies.access);
    if (fields & PERF_SAMPLE_WEIGHT_STRUCT) {
        json_u64(json, "ins_lat", latencies.instruction);
        json_u64(json, "retire_lat", latencies.retirement);
    }
    if (fields & PERF_SAMPLE_PHYS_ADDR)
        json_address(json, "phys_addr", sample->tail.physical_address);
    if (fields & PERF_SAMPLE_DATA_PAGE_SIZE)
        json_u64(json, "data_page_size", sample->tail.data_page_size);
    if (fields & PERF_SAMPLE_CODE_PAGE_SIZE)
        json_u64(json, "code_page_size", sample->tail.code_page_size);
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

void json_printer_write_sample(struct json_printer *printer, const struct stream_sample *sample)
{
    const struct sample *data = sample->data;
    u64 fields = printer->setup.events[sample->event].fields;
    struct json json = json_begin_document(printer->setup.output, 0);
    json_text(&json, "comm", tasks_name_of(sample->tasks, sample->thread));
    json_id(&json, "pid", data->pid);
    json_id(&json, "tid", data->tid);
    json_id(&json, "cpu", data->cpu);
    json_u64(&json, "time", data->time);
    if (sample->region)
        json_text(&json, "region", sample->region);
    write_values(&json, &printer->setup.schema->list, sample);
    if (fields & BIT(FIELD_IP)) {
        u32 location = code_finder_look_up(printer->setup.finder, sample_location(sample));
        json_address(&json, "ip", data->ip);
        write_frame(printer->code, &json, location, code_own_frame(printer->code, location));
    }
    if (data->fields & PERF_SAMPLE_ADDR)
        json_address(&json, "addr", data->address);
    write_access(&json, data);
    if (printer->setup.events[sample->event].shows_stack)
        write_stack(printer, &json, sample);
    if (fields & BIT(FIELD_TRACE))
        write_trace(printer, &json, sample);
    if (data->fields & PERF_SAMPLE_BRANCH_STACK)
        write_branches(&json, data->tail.branches);
    json_end_object(&json);
}

void json_printer_write_record(struct json_printer *printer, const struct side_band_line *line)
{
    AUTO_FREE char *description = text_copy(line->description);
    struct json json = json_begin_document(printer->setup.output, 0);
    json_text(&json, "record", record_type_name(line->type));
    json_id(&json, "pid", line->identity.pid);
    json_id(&json, "tid", line->identity.tid);
    json_u64(&json, "time", line->identity.time);
    json_text(&json, "text", text_trim(description));
    json_end_object(&json);
}
