/* Puts a recording's records in time order without holding them.
 *
 * A file is long stretches of rising time, one for each visit to a ring buffer. A first pass notes them as
 * blocks, and a stream then merges the blocks, opening each when the time reaches it. Round markers are not
 * needed. The index costs at most 48 bytes for each 4 KiB of records, and pages are released as they are
 * passed. A record with no time stays behind the one before it, and ties keep the order of the file. */
#pragma once

#include "base/io/file.h"
#include "base/io/mapped_file.h"
#include "perfdata/schema.h"

/* A range of a mapped file that holds nothing but whole records. */
struct segment {
    struct mapped_file file;
    u64 start;
    u64 end;
    const char *label;   /* for messages: NULL for the recording's own file */
    bool is_thread_file; /* of perf record --threads */
};

/* As record_frame, for the record at an offset. */
static inline bool segment_frame(const struct segment *segment, u64 offset, struct record *record)
{
    return record_frame(record, segment->file.bytes + offset, segment->end - offset, offset);
}

/* How much of a file is read between two releases of its pages. */
enum { RELEASE_INTERVAL = 4 << 20 };

/* The same for a reader that may have one like it on every core. */
u64 shared_release_interval(void);

/* Releases the pages from `*released` up to an offset, once they are that many. Says whether it did. */
static inline bool segment_release_passed(const struct segment *segment, u64 *released, u64 offset)
{
    if (LIKELY(offset - *released < RELEASE_INTERVAL))
        return false;
    mapped_file_release(&segment->file, *released, offset);
    *released = offset;
    return true;
}

/* Passes on its records in the order of the file. */
MUST_CHECK struct error *segment_visit(const struct segment *segment, struct record_sink sink);

struct segment_list {
    VECTOR_OF(struct segment);
};

/* Passes `error` on, which may be NULL, unless one of the files has changed: that is then the error. Reading
 * ends early in such a file, so every pass over the records ends with this. */
MUST_CHECK struct error *segments_check(const struct segment_list *segments, struct error *error);

struct block {
    u64 start;
    u64 end;
    u64 earliest; /* the lowest time in it */
    u64 latest;   /* the highest */
    u64 first_time;
    u32 segment;
    bool is_rising;
    bool has_side_band;
};

enum { SMALLEST_BLOCK = 4 << 10, LARGEST_BLOCK = 64 << 10 };

struct time_index {
    VECTOR_OF(struct block);
    u64 last_time;
    /* The times of the kernel's side-band records, which no sample may overtake; up to BARRIER_LIMIT. */
    VECTOR(u64) barriers;
    /* Rising times, about as many bytes apart, at which the records may be cut into parts: each part then has
     * them in the order that a stream of the whole has. A small recording has none. */
    VECTOR(u64) cuts;
};

enum { BARRIER_LIMIT = 1 << 20 };

void time_index_deinit(struct time_index *index);
void time_index_begin_block(struct time_index *index, u32 segment, u64 offset, u64 time);

static inline bool time_index_block_goes_on(const struct time_index *index, u32 segment, u64 offset, u64 time)
{
    if (!index->count || time < index->last_time)
        return false;
    const struct block *last = vector_last(index);
    return last->segment == segment && offset - last->start < LARGEST_BLOCK;
}

/* Notes the next record of the first pass. */
static inline void time_index_add(struct time_index *index, u32 segment, const struct record *record,
                                  u64 time)
{
    if (UNLIKELY(!time_index_block_goes_on(index, segment, record->offset, time)))
        time_index_begin_block(index, segment, record->offset, time);
    struct block *block = vector_last(index);
    block->end = record->offset + record->size;
    block->latest = MAX(block->latest, time);
    index->last_time = time;
    if (LIKELY(record->type == PERF_RECORD_SAMPLE))
        return;
    block->has_side_band = true;
    if (record->type < RECORD_FIRST_OF_TOOLS && index->barriers.count < BARRIER_LIMIT)
        vector_push(&index->barriers, time);
}

/* Having just been given a sample, goes on over those that follow it in rising time, as most do, up to the
 * end of the block. `place` is where every sample has its time. Returns the offset of the next record. */
u64 time_index_add_following(struct time_index *index, const struct segment *segment, size_t place);

/* Adds the index of the records that follow. */
void time_index_append(struct time_index *index, const struct time_index *later);

void time_index_finish(struct time_index *index);

/* Borrows all three. Any number of streams may read one index, each on its own thread. */
struct record_stream *record_stream_create(const struct time_index *index,
                                           const struct segment_list *segments, const struct schema *schema);
void record_stream_destroy(struct record_stream *stream);
DEFINE_AUTO(record_stream)

/* For a reader that only adds samples up: from now on they are in order with the other records, but not with
 * each other. That saves most of the merging. */
void record_stream_loosen(struct record_stream *stream);

/* For a reader that wants no samples: from now on the stream may leave them out. */
void record_stream_skim(struct record_stream *stream);

/* An end of 0 is none. */
struct time_window {
    u64 start;
    u64 end;
};

/* The stream gives only the records in the window. Once it has ended, a later `end` makes it go on. */
void record_stream_narrow(struct record_stream *stream, struct time_window window);

/* Neighbouring records that come next: the first of them, and then those that are earlier than `until`. Zero
 * has none. */
struct record_span {
    const u8 *file;
    u64 next;
    u64 end;
    u64 time; /* of the record that was last looked at */
    u64 until;
    const struct schema *schema; /* to find the times; NULL if all are known to be early enough */
};

/* Takes back what is left of the span, and gives the next. False at the end. */
bool record_stream_take(struct record_stream *stream, struct record_span *span);

static ALWAYS_INLINE bool record_span_frame(const struct record_span *span, struct record *record)
{
    return record_frame(record, span->file + span->next, span->end - span->next, span->next);
}

static ALWAYS_INLINE bool record_span_goes_on(struct record_span *span, struct record *record)
{
    if (span->next == span->end || !record_span_frame(span, record))
        return false;
    if (!span->schema)
        return true;
    span->time = schema_time_of(span->schema, record, span->time);
    return span->time < span->until;
}

/* Gives the next record, whose bytes last as long as the segments; or false at the end. The caller keeps the
 * span. */
static ALWAYS_INLINE bool record_stream_next(struct record_stream *stream, struct record_span *span,
                                             struct record *record)
{
    if (UNLIKELY(!record_span_goes_on(span, record))) {
        if (!record_stream_take(stream, span) || !record_span_frame(span, record))
            return false;
    }
    record_prefetch_following(record);
    span->next += record->size;
    return true;
}
