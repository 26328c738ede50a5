/* Recordings made by construction, and reading any bytes as far as every command would. */
#pragma once

#include "perfdata/write/writer.h"

/* Appends events as -e takes them, just as they are spelt. */
void made_up_events(struct event_list *events, const char *text);

/* One group of cpu-clock and page-faults, with the ids 1 and 2, and these fields in its samples. */
void made_up_schema(struct schema *schema, u64 fields);

/* Writes the records as a file or in pipe form, perhaps compressed, and returns the path. */
const char *made_up_recording(const struct schema *schema, const struct output *records, bool as_pipe,
                              int compression_level);

/* A sample with IDENTIFIER, IP, TID, TIME and PERIOD; and a CALLCHAIN unless that is NULL. */
void made_up_sample(struct output *records, const struct sample *sample, const u64 *chain, size_t depth);

#define MADE_UP_FIELDS \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)
