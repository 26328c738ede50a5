#include "replay/calls/stored.h"

#include "perfdata/write/encode.h"
#include "replay/stacks/stack.h"

#include <ctype.h>

#define CALL_TRACEPOINT "cohort:call"

enum { TRACEPOINT_ID = 1 };

/* The tracepoint */

/* As a field is named: "page_faults_u" for page-faults:u. The number keeps two alike apart. */
static void add_field_name(struct text_list *names, const char *event)
{
    char *name = text_format("%s%s", isalpha((u8)*event) ? "" : "_", event);
    for (char *next = name; *next; next++)
        if (!isalnum((u8)*next))
            *next = '_';
    if (text_list_contains(names, name)) {
        AUTO_FREE char *taken = name;
        name = text_format("%s_%zu", taken, names->count);
    }
    vector_push(names, name);
}

static void put_field(struct output *format, size_t *offset, const char *type, const char *name, size_t size)
{
    output_format(format, "\tfield:%s %s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", type, name, *offset, size,
                  text_equal(type, "s64") || text_equal(type, "int"));
    *offset += size;
}

static void put_print_format(struct output *format, const struct text_list *quantities)
{
    output_text(format, "\nprint fmt: \"%s");
    FOR_EACH (name, quantities)
        output_format(format, " %s=%%lld", *name);
    output_text(format, "\", __print_symbolic(REC->outcome");
    for (enum call_outcome outcome = 0; outcome < CALL_OUTCOME_COUNT; outcome++)
        output_format(format, ", { %u, \"%s\" }", outcome, call_outcome_name(outcome));
    output_char(format, ')');
    FOR_EACH (name, quantities)
        output_format(format, ", REC->%s", *name);
    output_char(format, '\n');
}

static char *tracepoint_format(const struct call_setup *setup)
{
    SCOPED(text_list) quantities = {0};
    text_list_add(&quantities, "duration");
    FOR_EACH (event, &setup->events.events)
        add_field_name(&quantities, event->name);

    SCOPED(output) format = {0};
    size_t offset = 0;
    output_format(&format, "name: call\nID: %d\nformat:\n", TRACEPOINT_ID);
    put_field(&format, &offset, "unsigned short", "common_type", sizeof(u16));
    put_field(&format, &offset, "unsigned char", "common_flags", sizeof(u8));
    put_field(&format, &offset, "unsigned char", "common_preempt_count", sizeof(u8));
    put_field(&format, &offset, "int", "common_pid", sizeof(u32));
    output_char(&format, '\n');
    put_field(&format, &offset, "u32", "function", sizeof(u32));
    put_field(&format, &offset, "u32", "outcome", sizeof(u32));
    put_field(&format, &offset, "u64", "probe_time", sizeof(u64));
    FOR_EACH (name, &quantities) {
        AUTO_FREE char *own = text_format("own_%s", *name);
        put_field(&format, &offset, "s64", *name, sizeof(u64));
        put_field(&format, &offset, "s64", own, sizeof(u64));
    }
    put_print_format(&format, &quantities);
    return output_take(&format);
}

struct error *call_schema_init(struct schema *schema, const struct call_setup *setup,
                               const struct schema *side_band)
{
    struct perf_event_attr attr = side_band->list.events.items[0].attr;
    attr.type = PERF_TYPE_TRACEPOINT;
    attr.config = TRACEPOINT_ID;
    attr.context_switch = 0;
    attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
    *schema = (struct schema){0};
    TRY(schema_add_event(schema, (struct event){.name = text_copy(CALL_TRACEPOINT),
                                                .attr = attr,
                                                .scale = 1,
                                                .tracepoint = text_copy(CALL_TRACEPOINT),
                                                .own_format = tracepoint_format(setup)}));
    FOR_EACH (id, &side_band->formats.items[0].ids)
        schema_add_id(schema, 0, *id);
    return NULL;
}

/* Calls */

static void put_raw_fields(const struct call *call, size_t quantities, struct output *records)
{
    enum { FIXED_BYTES = 24, PADDING = sizeof(u32) };
    put_u32(records, (u32)(FIXED_BYTES + quantities * 2 * sizeof(u64) + PADDING));
    put_u32(records, TRACEPOINT_ID);
    put_u32(records, call->tid);
    put_u32(records, call->function);
    put_u32(records, call->outcome);
    put_u64(records, call->probe_time);
    for (size_t i = 0; i < quantities; i++) {
        put_u64(records, call_is_measured(call) ? call->amounts[i] : UNKNOWN_AMOUNT);
        put_u64(records, call->own_amounts[i]);
    }
}

enum { RETURN_ADDRESS_PLACE = 2 };

/* It is marked as cut short on purpose. */
static void put_chain(const struct call *call, struct output *records)
{
    const u64 frames[] = {PERF_CONTEXT_USER, call->entry, [RETURN_ADDRESS_PLACE] = call->return_address};
    size_t markers = stack_end_markers(STACK_PAST_MAX_STACK);
    put_u64(records, COUNT_OF(frames) + markers);
    output_bytes(records, frames, sizeof frames);
    for (size_t i = 0; i < markers; i++)
        put_u64(records, PERF_CONTEXT_USER);
}

void call_encode(const struct call *call, const struct call_setup *setup, const struct schema *schema,
                 struct output *records)
{
    size_t start = record_begin(records, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    put_u64(records, schema->formats.items[0].ids.items[0]);
    put_u64(records, call->entry);
    put_u32(records, call->pid);
    put_u32(records, call->tid);
    put_u64(records, call->end);
    put_u64(records, call->cpu);
    put_u64(records, MAX(call->own_amounts[QUANTITY_TIME], 1));
    put_chain(call, records);
    put_raw_fields(call, call_quantity_count(setup), records);
    record_end(records, start);
}

static struct error *read_call(void *context, const struct stream_sample *sample)
{
    const struct call_reader *reader = context;
    const struct sample *data = sample->data;
    struct words chain = data->tail.callchain;
    struct call call = {.pid = data->pid,
                        .tid = data->tid,
                        .cpu = data->cpu,
                        .end = data->time,
                        .entry = data->ip,
                        .return_address =
                            chain.count > RETURN_ADDRESS_PLACE ? words_at(chain, RETURN_ADDRESS_PLACE) : 0};
    struct cursor raw = cursor_over(data->tail.raw.bytes, data->tail.raw.size, 0);
    cursor_u64(&raw); /* the fields of every tracepoint */
    call.function = cursor_u32(&raw);
    u32 outcome = cursor_u32(&raw);
    call.probe_time = cursor_u64(&raw);
    for (size_t i = 0; i < call_quantity_count(reader->setup); i++) {
        call.amounts[i] = cursor_u64(&raw);
        call.own_amounts[i] = cursor_u64(&raw);
    }
    if (raw.overrun || call.function >= reader->setup->functions.count || outcome >= CALL_OUTCOME_COUNT)
        return error_new(ERROR_DAMAGED, "the call at offset %#llx is damaged", sample->record->offset);
    call.outcome = outcome;
    reader->listener.take(reader->listener.context, &call);
    return NULL;
}

struct consumer call_reader_consumer(struct call_reader *reader)
{
    return (struct consumer){.context = reader, .take_sample = read_call};
}

/* The setup */

static void put_optional_text(struct output *bytes, const char *text)
{
    put_text(bytes, text ? text : "", 1);
}

void call_setup_encode(const struct call_setup *setup, struct output *bytes)
{
    put_u32(bytes, STORED_CALLS_VERSION);
    put_text(bytes, setup->means, 1);
    put_u64(bytes, setup->least_cost);
    put_u64(bytes, setup->most_cost);
    put_u64(bytes, setup->lost_records);
    put_u32(bytes, (u32)setup->events.events.count);
    FOR_EACH (event, &setup->events.events) {
        output_bytes(bytes, &event->attr, PERF_ATTR_SIZE_VER1);
        output_bytes(bytes, &event->scale, sizeof event->scale);
        put_text(bytes, event->name, 1);
        put_optional_text(bytes, event->unit);
        put_optional_text(bytes, event->core_kind);
    }
    put_u32(bytes, (u32)setup->functions.count);
    FOR_EACH (function, &setup->functions) {
        put_text(bytes, function->name, 1);
        put_text(bytes, function->binary_name, 1);
    }
}

static struct span setup_bytes(const struct recording *recording)
{
    return enclosure_find(&recording->binaries.enclosures, ENCLOSED_CALLS, "");
}

bool recording_has_calls(const struct recording *recording)
{
    return setup_bytes(recording).size > 0;
}

static struct event take_event(struct cursor *bytes)
{
    struct event event = {0};
    const u8 *attr = cursor_take(bytes, PERF_ATTR_SIZE_VER1);
    if (attr)
        memcpy(&event.attr, attr, PERF_ATTR_SIZE_VER1);
    event.scale = cursor_double(bytes);
    event.name = text_copy(cursor_text(bytes));
    text_replace(&event.unit, cursor_text(bytes));
    text_replace(&event.core_kind, cursor_text(bytes));
    return event;
}

struct error *call_setup_decode(struct call_setup *setup, const struct recording *recording)
{
    struct span span = setup_bytes(recording);
    struct cursor bytes = cursor_over(span.bytes, span.size, 0);
    u32 version = cursor_u32(&bytes);
    if (version != STORED_CALLS_VERSION)
        return error_new(ERROR_UNSUPPORTED_FORMAT,
                         "%s has calls of version %u, and this cohort reads version %d", recording->name,
                         version, STORED_CALLS_VERSION);
    setup->means = text_copy(cursor_text(&bytes));
    setup->least_cost = cursor_u64(&bytes);
    setup->most_cost = cursor_u64(&bytes);
    setup->lost_records = cursor_u64(&bytes);
    u32 events = cursor_u32(&bytes);
    if (events > CALL_EVENT_LIMIT)
        cursor_mark_overrun(&bytes);
    for (u32 i = 0; i < events && !bytes.overrun; i++)
        event_list_add_leader(&setup->events, take_event(&bytes));
    u32 functions = cursor_u32(&bytes);
    for (u32 i = 0; i < functions && !bytes.overrun; i++) {
        struct called_function *function = vector_extend(&setup->functions, 1);
        function->name = text_copy(cursor_text(&bytes));
        function->binary_name = text_copy(cursor_text(&bytes));
    }
    return bytes.overrun ? error_new(ERROR_DAMAGED, "the list of functions in %s is damaged", recording->name)
                         : NULL;
}
