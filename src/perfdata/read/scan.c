#include "perfdata/read/scan.h"

#include "perfdata/read/files.h"
#include "perfdata/read/header.h"
#include "perfdata/read/indexer.h"
#include "perfdata/read/inflater.h"

struct scan {
    struct recording *recording;
    struct watcher watcher;
    struct notes *notes;
    struct postponed_records *postponed;
    bool is_unfinished;     /* by its header, so the records may end in rubbish */
    size_t stored_segments; /* the others have been inflated from these */

    struct indexer indexer;
    struct output pieces; /* of a long record that simpleperf has split */
    struct id_map unknown_types;

    u32 segment; /* that is being scanned */
    struct inflater inflater;
};

static void scan_deinit(struct scan *scan)
{
    indexer_deinit(&scan->indexer);
    output_deinit(&scan->pieces);
    id_map_deinit(&scan->unknown_types);
    inflater_deinit(&scan->inflater);
}

static struct error *take_attr(struct schema *schema, struct cursor *body)
{
    TRY(schema_take_attr(schema, body));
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
    u16 stated_size = load_u16(record->bytes + offsetof(struct perf_event_header, size));
    if (record->type == RECORD_HEADER_TRACING_DATA && stated_size == PADDED_TRACING_RECORD_SIZE)
        cursor_u32(body);
    struct cursor data = cursor_split(body, size);
    if (!data.overrun)
        recording->features[FEATURE_TRACING_DATA] = data;
}

static void take_event_ids(struct schema *schema, struct cursor *body)
{
    u64 count = cursor_u64(body);
    for (u64 i = 0; i < count && !body->overrun; i++) {
        u64 event = cursor_u64(body);
        u64 id = cursor_u64(body);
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
    struct string_table *kept = &scan->recording->texts;
    SCOPED(output) pieces = TAKE(scan->pieces);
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
    struct recording *recording = scan->recording;
    struct cursor body = record_body(record);
    switch (record->type) {
    case RECORD_HEADER_ATTR:
        return take_attr(&recording->schema, &body);
    case RECORD_HEADER_BUILD_ID:
        return take_build_id(recording, record);
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED2:
        if (scan->segment < scan->stored_segments)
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
        vector_push(&scan->postponed->updates, *record);
        break;
    case RECORD_SIMPLEPERF_KERNEL_SYMBOLS:
    case RECORD_SIMPLEPERF_BINARY:
    case RECORD_SIMPLEPERF_SYMBOL:
        embedded_add_record(&recording->embedded, record->type, &body);
        break;
    case RECORD_SIMPLEPERF_SPLIT:
        output_bytes(&scan->pieces, body.next, cursor_left(&body));
        break;
    case RECORD_SIMPLEPERF_SPLIT_END:
        return take_joined_record(scan, record);
    case RECORD_STAT_CONFIG:
        recording->has_counts = true;
        break;
    case RECORD_AUXTRACE:
        notes_add(scan->notes, NOTE_SKIPPED_DATA,
                  "%s holds a hardware trace (such as Intel PT or ETM), which cohort skips.",
                  recording->name);
        break;
    default:
        break;
    }
    if (record->type > RECORD_FIRST_OF_SIMPLEPERF && record_type_name(record->type))
        recording->is_simpleperf = true;
    return record_check(record, &body);
}

/* The records end before their segment does. That is damage only where a header promised more. */
static struct error *stop_early(struct scan *scan, const struct record *record)
{
    struct recording *recording = scan->recording;
    struct segment *segment = &recording->segments.items[scan->segment];
    u64 left = segment->end - record->offset;
    bool is_too_small = record->size < RECORD_HEADER_SIZE;
    bool has_promise = scan->segment == 0 && !recording->is_pipe_form;
    if (!scan->is_unfinished && (is_too_small || has_promise))
        return error_new(
            ERROR_DAMAGED,
            "the record at offset %#llx is damaged: it gives its size as %llu bytes, where %llu are left",
            record->offset, record->size, left);

    segment->end = record->offset;
    recording->is_cut_short = true;
    notes_add(scan->notes, NOTE_TRUNCATED,
              "%s%s%s is truncated or ends in something else: the %llu bytes from offset %#llx on are not a "
              "whole record.",
              recording->name, segment->label ? ", " : "", segment->label ? segment->label : "", left,
              record->offset);
    return NULL;
}

static struct error *take_other_than_sample(struct scan *scan, const struct record *record)
{
    if (!record_type_name(record->type)) {
        id_map_set(&scan->unknown_types, 0, record->type, 0);
        return NULL;
    }
    return record->type >= RECORD_FIRST_OF_TOOLS ? take_record(scan, record) : NULL;
}

static struct error *scan_records(struct scan *scan)
{
    const struct segment segment = scan->recording->segments.items[scan->segment];
    const struct indexer_input input = {&scan->recording->schema, segment, scan->segment, scan->watcher};
    u64 offset = segment.start;
    u64 released = segment.start;
    bool has_met_sample = false;

    while (offset < segment.end) {
        struct record record;
        if (UNLIKELY(!segment_frame(&segment, offset, &record)))
            return stop_early(scan, &record);
        if (UNLIKELY(record.type != PERF_RECORD_SAMPLE))
            TRY(take_other_than_sample(scan, &record));
        offset = indexer_add(&scan->indexer, &input, &record);
        /* What describes a recording mostly comes before its samples. */
        if (UNLIKELY(!has_met_sample) && record.type == PERF_RECORD_SAMPLE) {
            has_met_sample = true;
            offset = indexer_add_rest(&scan->indexer, &input, offset);
        }
        if (segment_release_passed(&segment, &released, offset))
            watcher_tell(scan->watcher, offset, segment.end);
    }
    mapped_file_release(&segment.file, released, segment.end);
    return NULL;
}

/* What the segment had in compressed records becomes a new one, which is scanned in its turn. */
static struct error *add_inflated_segment(struct scan *scan, const char *origin)
{
    SCOPED(inflater) inflater = TAKE(scan->inflater);
    if (!inflater.bytes_out)
        return NULL;
    AUTO_FREE char *label =
        origin ? text_format("%s once decompressed", origin) : text_copy("once decompressed");
    return recording_map_segment(scan->recording, inflater.fd, label);
}

static struct error *scan_segment(struct scan *scan)
{
    const struct segment *segment = &scan->recording->segments.items[scan->segment];
    struct error *error = scan_records(scan);
    if (error)
        return segment->label ? error_wrap(error, "%s", segment->label) : error;
    scan->recording->record_bytes += segment->end - segment->start;
    return add_inflated_segment(scan, segment->label);
}

static void note_unknown_types(const struct scan *scan)
{
    const struct id_map *types = &scan->unknown_types;
    if (!types->count)
        return;
    u64 lowest = UINT64_MAX;
    FOR_EACH_SLOT (slot, types)
        lowest = MIN(lowest, slot->key);
    notes_add(scan->notes, NOTE_SKIPPED_DATA,
              "%s has records of a type that cohort does not know (%llu%s). They are skipped.",
              scan->recording->name, lowest, types->count > 1 ? ", and others" : "");
}

struct error *recording_scan(struct recording *recording, struct watcher watcher, struct notes *notes,
                             struct postponed_records *postponed)
{
    SCOPED(scan) scan = {.recording = recording,
                         .watcher = watcher,
                         .notes = notes,
                         .postponed = postponed,
                         .is_unfinished = recording->is_cut_short,
                         .stored_segments = recording->segments.count};
    for (scan.segment = 0; scan.segment < recording->segments.count; scan.segment++)
        TRY(scan_segment(&scan));
    note_unknown_types(&scan);
    postponed->first_sample = scan.indexer.first_sample;
    indexer_finish(&scan.indexer, recording);
    return NULL;
}
