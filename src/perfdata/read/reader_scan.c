#include "perfdata/read/inflater.h"
#include "perfdata/read/reader.h"

struct scan {
    struct reader *reader;
    u32 segment;
    bool may_inflate; /* not for what was itself inflated */
    struct inflater inflater;
};

static void scan_deinit(struct scan *scan)
{
    inflater_deinit(&scan->inflater);
}

static struct error *take_attr(struct reader *reader, struct cursor *body)
{
    struct schema *schema = &reader->recording->schema;
    TRY(reader_add_event(reader, body));
    while (cursor_left(body) >= sizeof(u64))
        schema_add_id(schema, (u32)schema_event_count(schema) - 1, cursor_u64(body));
    return NULL;
}

static void take_feature(struct recording *recording, struct cursor *body)
{
    u64 feature = cursor_u64(body);
    if (feature < FEATURE_LIMIT && cursor_left(body))
        recording->features[feature] = *body;
}

static void take_tracing_data(struct recording *recording, const struct record *record, struct cursor *body)
{
    u32 size = cursor_u32(body);
    /* perf pads the record to a multiple of 8 before the data that follows it. */
    if (record->type == RECORD_HEADER_TRACING_DATA && load_u16(record->bytes + 6) == 2 * RECORD_HEADER_SIZE)
        cursor_u32(body);
    struct cursor data = cursor_split(body, size);
    if (!data.overrun)
        recording->features[FEATURE_TRACING_DATA] = data;
}

static void take_event_ids(struct schema *schema, struct cursor *body)
{
    for (u64 count = cursor_u64(body); count && !body->overrun; count--) {
        u64 event = cursor_u64(body), id = cursor_u64(body);
        if (event < schema_event_count(schema))
            schema_add_id(schema, (u32)event, id);
    }
}

static struct error *take_build_id(struct recording *recording, const struct record *record)
{
    struct build_id_record entry;
    TRY(record_decode_build_id(record, &entry));
    vector_push(&recording->build_ids, entry);
    return NULL;
}

static struct error *take_record(struct scan *scan, const struct record *record);

static struct error *take_joined_record(struct scan *scan, const struct record *end)
{
    struct string_table *kept = &scan->reader->recording->texts;
    SCOPED(output) pieces = TAKE(scan->reader->pieces);
    u32 id = string_table_intern_bytes(kept, output_peek(&pieces), pieces.size);
    struct record joined;
    if (!record_frame(&joined, (const u8 *)kept->items[id].bytes, pieces.size, end->offset) ||
        joined.type == RECORD_SIMPLEPERF_SPLIT_END)
        return error_new(ERROR_DAMAGED, "the pieces that end at offset %#llx do not make a record",
                         end->offset);
    return take_record(scan, &joined);
}

/* Takes in a record that is not one of the kernel's. */
static struct error *take_record(struct scan *scan, const struct record *record)
{
    struct reader *reader = scan->reader;
    struct recording *recording = reader->recording;
    struct cursor body = record_body(record);
    switch (record->type) {
    case RECORD_HEADER_ATTR:
        return take_attr(reader, &body);
    case RECORD_HEADER_BUILD_ID:
        return take_build_id(recording, record);
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED2:
        if (scan->may_inflate)
            return inflater_add(&scan->inflater, record);
        return error_new(ERROR_DAMAGED, "the record at offset %#llx is compressed twice over",
                         record->offset);
    case RECORD_HEADER_FEATURE:
        take_feature(recording, &body);
        break;
    case RECORD_HEADER_TRACING_DATA:
    case RECORD_SIMPLEPERF_TRACING_DATA:
        take_tracing_data(recording, record, &body);
        break;
    case RECORD_SIMPLEPERF_EVENT_ID:
        take_event_ids(&recording->schema, &body);
        break;
    case RECORD_HEADER_EVENT_TYPE:
    case RECORD_EVENT_UPDATE:
        vector_push(&reader->updates, *record);
        break;
    case RECORD_SIMPLEPERF_KERNEL_SYMBOLS:
    case RECORD_SIMPLEPERF_BINARY:
    case RECORD_SIMPLEPERF_SYMBOL:
        embedded_add_record(&recording->embedded, record->type, &body);
        break;
    case RECORD_SIMPLEPERF_SPLIT:
        output_bytes(&reader->pieces, body.next, cursor_left(&body));
        break;
    case RECORD_SIMPLEPERF_SPLIT_END:
        return take_joined_record(scan, record);
    case RECORD_STAT_CONFIG:
        recording->has_counts = true;
        break;
    case RECORD_AUXTRACE:
        notes_add(reader->notes, NOTE_SKIPPED_DATA,
                  "%s holds a hardware trace (such as Intel PT or ETM), which cohort skips.",
                  recording->name);
        break;
    default:
        break;
    }
    recording->is_simpleperf |= record->type > RECORD_FIRST_OF_SIMPLEPERF && record_type_name(record->type);
    return record_check(record, &body);
}

/* The records end before their segment does. That is damage only where a header promised more. */
static struct error *stop_early(struct scan *scan, const struct record *record)
{
    struct recording *recording = scan->reader->recording;
    struct segment *segment = &recording->segments.items[scan->segment];
    u64 left = segment->end - record->offset;
    bool is_too_small = record->size < RECORD_HEADER_SIZE;
    bool has_promise = scan->segment == 0 && !recording->is_pipe_form;
    if (!scan->reader->is_unfinished && (is_too_small || has_promise))
        return error_new(
            ERROR_DAMAGED,
            "the record at offset %#llx is damaged: it gives its size as %llu bytes, where %llu are left",
            record->offset, record->size, left);

    segment->end = record->offset;
    recording->is_cut_short = true;
    notes_add(scan->reader->notes, NOTE_TRUNCATED,
              "%s%s%s is truncated or ends in something else: the %llu bytes from offset %#llx on are not a "
              "whole record.",
              recording->name, segment->label ? ", " : "", segment->label ? segment->label : "", left,
              record->offset);
    return NULL;
}

static struct error *scan_records(struct scan *scan, struct id_map *unknown_types)
{
    struct reader *reader = scan->reader;
    const struct segment segment = reader->recording->segments.items[scan->segment];
    const struct terrain terrain = {&reader->recording->schema, segment, scan->segment, reader->watcher};
    struct record record;
    u64 released = segment.start;
    bool has_met_sample = false;

    for (u64 offset = segment.start; offset < segment.end;) {
        if (UNLIKELY(!record_frame(&record, segment.file.bytes + offset, segment.end - offset, offset)))
            return stop_early(scan, &record);
        if (UNLIKELY(record.type != PERF_RECORD_SAMPLE)) {
            if (!record_type_name(record.type))
                id_map_set(unknown_types, 0, record.type, 0);
            else if (record.type >= RECORD_FIRST_OF_TOOLS)
                TRY(take_record(scan, &record));
        }
        offset = survey_add(&reader->survey, &terrain, &record);
        /* What describes a recording mostly comes before its samples. */
        if (UNLIKELY(!has_met_sample) && record.type == PERF_RECORD_SAMPLE) {
            has_met_sample = true;
            offset = survey_add_rest(&reader->survey, &terrain, offset);
        }
        if (UNLIKELY(offset - released >= RELEASE_INTERVAL)) {
            if (reader->watcher.tell)
                reader->watcher.tell(reader->watcher.context, offset, segment.end);
            mapped_file_release(&segment.file, released, offset);
            released = offset;
        }
    }
    mapped_file_release(&segment.file, released, segment.end);
    return NULL;
}

static struct error *scan_segment(struct reader *reader, u32 index, bool may_inflate,
                                  struct id_map *unknown_types)
{
    struct recording *recording = reader->recording;
    SCOPED(scan) scan = {.reader = reader, .segment = index, .may_inflate = may_inflate};
    const char *label = recording->segments.items[index].label;
    struct error *error = scan_records(&scan, unknown_types);
    TRY(label ? error_wrap(error, "%s", label) : error);

    recording->record_bytes += recording->segments.items[index].end - recording->segments.items[index].start;
    if (!scan.inflater.bytes_out)
        return NULL;
    AUTO_FREE char *inflated = text_format("%s%sonce decompressed", label ? label : "", label ? " " : "");
    return reader_add_segment(reader, scan.inflater.fd, inflated);
}

static void note_unknown_types(struct reader *reader, const struct id_map *types)
{
    u64 lowest = UINT64_MAX;
    for (size_t i = 0; i <= types->mask; i++)
        if (types->slots[i].id_plus_one)
            lowest = MIN(lowest, types->slots[i].key);
    notes_add(reader->notes, NOTE_SKIPPED_DATA,
              "%s has records of a type that cohort does not know (%llu%s). They are skipped.",
              reader->recording->name, lowest, types->count > 1 ? ", and others" : "");
}

struct error *reader_scan(struct reader *reader)
{
    struct recording *recording = reader->recording;
    SCOPED(id_map) unknown_types = {0};
    size_t stored_count = recording->segments.count;
    for (u32 i = 0; i < recording->segments.count; i++)
        TRY(scan_segment(reader, i, i < stored_count, &unknown_types));
    if (unknown_types.count)
        note_unknown_types(reader, &unknown_types);
    survey_finish(&reader->survey, recording);
    return NULL;
}
