/* Puts a recording's records in time order without holding them.
 *
 * A file is long stretches of rising time, one for each visit to a ring buffer. A first pass notes them as
 * blocks, and a stream then merges the blocks, opening each when the time reaches it. Round markers are not
 * needed. The index costs at most 40 bytes for each 4 KiB of records, and pages are released as they are
 * passed. A record with no time stays behind the one before it, and ties keep the order of the file. */
#pragma once

#include "base/file.h"
#include "perfdata/schema.h"

/* A range of a mapped file that holds nothing but whole records. */
struct segment {
    struct mapped_file file;
    u64 start, end;
    const char *label; /* for messages: NULL for the recording's own file */
};

/* Passes on its records in the order of the file. */
MUST_CHECK struct error *segment_visit(const struct segment *segment, struct record_sink sink);

struct segment_list {
    VECTOR_OF(struct segment);
};

struct block {
    u64 start, end;
    u64 earliest; /* the lowest time in it */
    u64 first_time;
    u32 segment;
    bool is_rising;
};

struct time_index {
    VECTOR_OF(struct block);
    u64 last_time;
};

void time_index_begin_block(struct time_index *index, u32 segment, u64 offset, u64 time);

/* Notes the next record of the first pass. */
static inline void time_index_add(struct time_index *index, u32 segment, const struct record *record,
                                  u64 time)
{
    if (UNLIKELY(time < index->last_time || !index->count || vector_last(index)->segment != segment))
        time_index_begin_block(index, segment, record->offset, time);
    vector_last(index)->end = record->offset + record->size;
    index->last_time = time;
}

void time_index_finish(struct time_index *index);

/* Borrows all three. Any number of streams may read one index, each on its own thread. */
struct record_stream *record_stream_create(const struct time_index *index,
                                           const struct segment_list *segments, const struct schema *schema);
void record_stream_destroy(struct record_stream *stream);
DEFINE_AUTO(record_stream)

/* The next record, valid until the next call, or NULL at the end. Its bytes last as long as the segments. */
const struct record *record_stream_next(struct record_stream *stream);

/* How much of a file is read between two releases of its pages. */
enum { RELEASE_INTERVAL = 4 << 20 };
