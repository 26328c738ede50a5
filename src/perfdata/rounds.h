/* Puts live records in time order. A round is one visit to every ring buffer. Neighbouring rounds overlap in
 * time, so a record is let go once a round has followed the first that had anything as new. Zero, with a
 * schema, is the empty sorter. Not for use by two threads. */
#pragma once

#include "base/io/output.h"
#include "perfdata/schema.h"

/* Whole records, in pieces, so that what several threads have drained need not be copied together. Records of
 * one time keep the order of the pieces. Zero is empty. */
struct round {
    struct output first;
    VECTOR(struct output) others;
};

static inline size_t round_piece_count(const struct round *round)
{
    return 1 + round->others.count;
}

static inline const struct output *round_piece(const struct round *round, size_t index)
{
    return index ? &round->others.items[index - 1] : &round->first;
}

size_t round_size(const struct round *round);

/* Keeps its memory. */
void round_empty(struct round *round);
void round_deinit(struct round *round);

/* Passes on the whole records in some bytes, or in all the pieces, as they come. */
MUST_CHECK struct error *records_visit(const struct output *bytes, struct record_sink sink);
MUST_CHECK struct error *round_visit(const struct round *round, struct record_sink sink);

struct timed_record {
    u64 time;
    const u8 *bytes;
};

/* Records in time order, which it borrows. */
struct record_batch {
    const struct timed_record *items;
    size_t count;
};

/* For going through a batch from its start. The records lie far apart, in the caches of other CPUs, so it
 * also fetches those that are to come. */
static inline struct record record_batch_at(struct record_batch batch, size_t index)
{
    enum { AHEAD = 16 };
    if (index + AHEAD < batch.count)
        __builtin_prefetch(batch.items[index + AHEAD].bytes);
    struct record record;
    record_frame(&record, batch.items[index].bytes, UINT16_MAX, 0);
    return record;
}

MUST_CHECK struct error *record_batch_visit(struct record_batch batch, struct record_sink sink);

struct round_sorter {
    const struct schema *schema; /* borrowed */
    VECTOR(struct timed_record) waiting;
    size_t safe_count;                  /* the first so many of those */
    VECTOR(struct piece_index) indexes; /* for each piece of the round at hand */
    struct round previous;
    u64 newest;
};

/* Takes over a round's bytes, and passes on the records that are now safe. An empty round passes on all. In
 * exchange, `round` gets an emptied buffer to use again. */
MUST_CHECK struct error *round_sorter_add(struct round_sorter *sorter, struct output *round,
                                          struct record_sink sink);

/* The same in two steps, between which the safe records and the round may be read. Unless `side_band` is
 * NULL, the round's records other than samples are appended to it, as they come. */
struct record_batch round_sorter_begin_round(struct round_sorter *sorter, const struct round *round,
                                             struct output *side_band);
void round_sorter_end_round(struct round_sorter *sorter, struct round *round);
void round_sorter_deinit(struct round_sorter *sorter);
