/* What the first pass learns from the types and times of records alone. That needs no earlier record, so
 * several cores can share a large file. Zero is the empty survey. Not for use by two threads. */
#pragma once

#include "perfdata/recording.h"

/* The fields are those of a recording. */
struct survey {
    struct time_index index;
    struct record first_sample;
    u64 first_time, last_time, mapping_count;
    bool has_switches, has_jit_dump, has_deferred_chains;
};

/* The records that are being surveyed. */
struct terrain {
    const struct schema *schema;
    struct segment segment;
    u32 segment_index;
    struct watcher watcher;
};

void survey_deinit(struct survey *survey);

/* Notes a record, and perhaps some samples that follow it. Returns the offset of the next. */
u64 survey_add(struct survey *survey, const struct terrain *terrain, const struct record *record);

/* Notes the records from an offset on, on all cores, as far as they are the kernel's or end a round. Returns
 * the offset of the next; in a small segment, the same. The result does not depend on the number of cores. */
u64 survey_add_rest(struct survey *survey, const struct terrain *terrain, u64 offset);

/* Hands what has been found to the recording. */
void survey_finish(struct survey *survey, struct recording *recording);
