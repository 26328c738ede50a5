/* Turns rounds of live records into a recording: orders them, makes leader-sampled values readable by every
 * perf, and notes the build ids of the binaries that were hit. One thread uses it at a time. */
#pragma once

#include "perfdata/rounds.h"
#include "perfdata/writer.h"
#include "profile/replay.h"

struct recorder_settings {
    const char *path;
    int compression_level;
    bool all_build_ids; /* and not only those of binaries with samples */
    char *const *command_line;
};

struct recorder {
    struct recorder_settings settings;
    const struct schema *live; /* borrowed */
    struct schema stored;      /* what the file says, which describes the samples as they are written */
    struct writer *writer;
    struct description description;
    struct round_sorter sorter;
    struct binary_set *binaries;
    struct replay replay;
    VECTOR(bool) was_hit; /* by binary */
    MAP(u64) totals;      /* by id */
    u64 first_time, last_time;
};

/* Opens the file, so that a bad path is found before anything runs. */
MUST_CHECK struct error *recorder_create(const struct recorder_settings *settings,
                                         struct recorder **recorder);
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO(recorder)

MUST_CHECK struct error *recorder_begin(struct recorder *recorder, const struct schema *live);
MUST_CHECK struct error *recorder_add_round(struct recorder *recorder, struct output *round);

/* `totals` are the last records, as sampler_append_totals gives them. */
MUST_CHECK struct error *recorder_finish(struct recorder *recorder, const struct output *totals);
