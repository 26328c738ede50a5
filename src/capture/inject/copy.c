#include "capture/inject/copy.h"

#include "perfdata/features/carried_features.h"

/* A reader such as perf holds two rounds in memory. */
enum { ROUND_SIZE = 1 << 20 };

static struct error *refuse_hardware_trace(const char *name)
{
    return error_new(ERROR_UNSUPPORTED_FORMAT, "%s holds a hardware trace, which cohort cannot copy", name);
}

struct error *copy_check(const struct recording *recording)
{
    if (recording->is_simpleperf)
        return error_hint(error_new(ERROR_UNSUPPORTED_FORMAT,
                                    "%s is simpleperf's, which cohort does not write", recording->name),
                          "cohort reads it as it is, and 'cohort export' makes other formats of it.");
    if (cursor_left(&recording->archived))
        return error_hint(error_new(ERROR_WRONG_KIND, "%s is an archive, and a copy would lack its binaries",
                                    recording->name),
                          "Inject into the recording, and archive the result.");
    return recording_has_feature(recording, FEATURE_AUXTRACE) ? refuse_hardware_trace(recording->name) : NULL;
}

static void copy_features(const struct recording *recording, struct description *description)
{
    for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
        bool is_about_storage = feature == FEATURE_COMPRESSED || feature == FEATURE_DIR_FORMAT;
        if (!recording_has_feature(recording, feature) || is_about_storage || feature == FEATURE_BUILD_ID)
            continue;
        const struct cursor *body = &recording->features[feature];
        output_bytes(description_body(description, feature), body->next, cursor_left(body));
    }
}

/* Whether the writer says the same in its own way, as befits a file or a pipe. */
static bool is_rewritten(const struct record *record)
{
    struct cursor body = record_body(record);
    switch (record->type) {
    case RECORD_HEADER_ATTR:
    case RECORD_HEADER_FEATURE:
    case RECORD_HEADER_TRACING_DATA:
    case RECORD_HEADER_BUILD_ID:
    case RECORD_FINISHED_ROUND:
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED2:
        return true;
    case RECORD_EVENT_UPDATE:
        return cursor_u64(&body) == EVENT_UPDATE_CARRIED_FEATURE;
    default:
        return false;
    }
}

static struct error *copy_records(const struct recording *recording, struct jit_mappings *mappings,
                                  struct writer *writer)
{
    const struct schema *schema = &recording->schema;
    /* A record with no id belongs to the first event. */
    const struct sample_layout *layout = &schema->formats.items[0].layout;
    AUTO(record_stream) stream = recording_stream(recording);
    struct record_span span = {0};
    for (struct record record; record_stream_next(stream, &span, &record);) {
        if (record.type == RECORD_AUXTRACE)
            return refuse_hardware_trace(recording->name);
        jit_mappings_write_before(mappings, schema_time_of(schema, &record, 0), layout, &writer->records);
        bool is_replaced;
        TRY(jit_mappings_judge(mappings, &record, &is_replaced));
        if (!is_replaced && !is_rewritten(&record))
            output_bytes(&writer->records, record.bytes, record.size);
        if (writer->records.size >= ROUND_SIZE)
            TRY(writer_flush(writer, true));
    }
    jit_mappings_write_before(mappings, UINT64_MAX, layout, &writer->records);
    TRY(recording_check(recording));
    return writer_flush(writer, true);
}

struct error *copy_write(const struct recording *recording, const struct build_id_table *build_ids,
                         struct jit_mappings *mappings, struct writer *writer)
{
    SCOPED(description) description = {0};
    copy_features(recording, &description);
    build_id_table_write(build_ids, &description, writer);
    TRY(writer_begin(writer, &recording->schema, &description));
    TRY(copy_records(recording, mappings, writer));
    return writer_finish(writer, &description);
}
