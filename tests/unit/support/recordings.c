#include "support/recordings.h"

#include "events/syntax/parser.h"
#include "support/test.h"

void made_up_events(struct event_list *events, const char *text)
{
    SCOPED(request_list) requests = {0};
    assert_ok(request_list_parse(&requests, text));
    event_list_add_requested(events, &requests);
}

void made_up_schema(struct schema *schema, u64 fields)
{
    SCOPED(event_list) events = {0};
    made_up_events(&events, "{cpu-clock,page-faults}");
    FOR_EACH (event, &events.events) {
        event->attr.sample_type = fields;
        event->attr.sample_id_all = 1;
    }
    assert_ok(schema_init_from(schema, &events));
    schema_add_id(schema, 0, 1);
    schema_add_id(schema, 1, 2);
}

const char *made_up_recording(const struct schema *schema, const struct output *records, bool as_pipe,
                              int compression_level)
{
    const char *path = scratch_path("made-up.data");
    AUTO(writer) writer = NULL;
    assert_ok(writer_open(path, compression_level, &writer));
    writer->is_pipe = as_pipe;
    SCOPED(description) description = {0};
    describe_machine(&description, (char *[]){NULL});
    assert_ok(describe_events(&description, schema));
    assert_ok(writer_begin(writer, schema, &description));
    output_bytes(&writer->records, records->bytes, records->size);
    assert_ok(writer_finish(writer, &description));
    assert_ok(writer_publish(writer));
    return path;
}

void made_up_sample(struct output *records, const struct sample *sample, const u64 *chain, size_t depth)
{
    size_t start = record_begin(records, PERF_RECORD_SAMPLE, (u16)sample->cpu_mode);
    const u64 head[] = {sample->id, sample->ip, (u64)sample->tid << 32 | sample->pid, sample->time,
                        sample->period};
    output_bytes(records, head, sizeof head);
    if (chain) {
        put_u64(records, depth);
        output_bytes(records, chain, depth * sizeof *chain);
    }
    record_end(records, start);
}
