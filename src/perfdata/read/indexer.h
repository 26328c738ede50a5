/* What the first pass learns from the types and times of records alone: the index of times, and which kinds
 * of record there are. That needs no earlier record, so several cores can share a large file. Zero has seen
 * nothing. Not for use by two threads. */
#pragma once

#include "perfdata/recording.h"

/* The fields are those of a recording. */
struct indexer {
    struct time_index index;
    struct record first_sample;
    u64 first_time;
    u64 last_time;
    u64 first_switch_time;
    u64 last_switch_time;
    u64 mapping_count;
    bool has_switches;
    bool has_cpu_wide_switches;
    bool has_jit_dump;
    bool has_deferred_chains;
};

/* The records that are being indexed. */
struct indexer_input {
    const struct schema *schema;
    struct segment segment;
    u32 segment_index;
    struct watcher watcher;
};

void indexer_deinit(struct indexer *indexer);

/* Notes a record, and perhaps some samples that follow it. Returns the offset of the next. */
u64 indexer_add(struct indexer *indexer, const struct indexer_input *input, const struct record *record);

/* Notes the records from an offset on, on all cores, as far as they are the kernel's or end a round. Returns
 * the offset of the next; in a small segment, the same. The result does not depend on the number of cores. */
u64 indexer_add_rest(struct indexer *indexer, const struct indexer_input *input, u64 offset);

/* Hands what has been found to the recording. */
void indexer_finish(struct indexer *indexer, struct recording *recording);
