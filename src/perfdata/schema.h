/* What it takes to decode a stream of records: the events, the layout of each one's samples, and the ids by
 * which records name them. A recording has one, and so has a live session. Zero is the empty schema. */
#pragma once

#include "base/containers/map.h"
#include "events/event.h"
#include "perfdata/sample.h"

enum { SCHEMA_EVENT_LIMIT = 8192 };

struct event_format {
    struct sample_layout layout;
    VECTOR(u64) ids;
    struct span stored_attr; /* borrowed from a file, where it may be longer than our perf_event_attr */
};

struct schema {
    struct event_list list;
    VECTOR(struct event_format) formats; /* one for each event */
    struct id_map event_of_id;
    bool layouts_differ; /* in where the time lies, which then depends on the event */
};

/* Appends a plain event, taking its strings even on failure. */
MUST_CHECK struct error *schema_add_event(struct schema *schema, struct event event);

/* A schema of copies of these events and groups, with no ids yet. */
MUST_CHECK struct error *schema_init_from(struct schema *schema, const struct event_list *events);
void schema_add_id(struct schema *schema, u32 event, u64 id);
void schema_deinit(struct schema *schema);

static inline size_t schema_event_count(const struct schema *schema)
{
    return schema->formats.count;
}

static inline u32 schema_find_id(const struct schema *schema, u64 id)
{
    return id_map_find(&schema->event_of_id, 0, id);
}

/* The index of the event that wrote a record, or NO_ID. Records with no id belong to the first. */
static inline u32 schema_event_of(const struct schema *schema, const struct record *record)
{
    if (schema->formats.count < 2)
        return schema->formats.count ? 0 : NO_ID;
    const struct sample_layout *first = &schema->formats.items[0].layout;
    u64 id = record_field(record, first->head.id, first->trailer.id);
    return id ? schema_find_id(schema, id) : 0;
}

/* The layout to read a record's sample id by. The schema must have an event. */
static inline const struct sample_layout *schema_layout_of(const struct schema *schema,
                                                           const struct record *record)
{
    u32 event = schema_event_of(schema, record);
    return &schema->formats.items[event == NO_ID ? 0 : event].layout;
}

/* A record's time, or `otherwise` if its kind has none. */
static ALWAYS_INLINE u64 schema_time_of(const struct schema *schema, const struct record *record,
                                        u64 otherwise)
{
    if (UNLIKELY(record->type >= RECORD_FIRST_OF_TOOLS || !schema->formats.count))
        return otherwise;
    const struct sample_layout *layout =
        schema->layouts_differ ? schema_layout_of(schema, record) : &schema->formats.items[0].layout;
    u8 place = record->type == PERF_RECORD_SAMPLE ? layout->head.time : layout->trailer.time;
    if (!place)
        return otherwise;
    u64 time = record_field(record, layout->head.time, layout->trailer.time);
    /* A recorder's own counts of losses lie all over a file, and would otherwise all be fetched first. */
    bool is_count = record->type == PERF_RECORD_LOST_SAMPLES && !time;
    return time == UINT64_MAX || is_count ? otherwise : time;
}

/* The PERF_SAMPLE_* fields that any event's samples have. */
u64 schema_sample_fields(const struct schema *schema);
