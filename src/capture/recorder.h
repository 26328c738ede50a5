/* Turns rounds of live records into a recording: orders them, unwinds stacks, makes leader-sampled values
 * readable by every perf, and keeps the binaries that were hit. One thread uses it at a time. */
#pragma once

#include "capture/keeper.h"
#include "events/metrics/metrics.h"
#include "perfdata/rounds.h"
#include "perfdata/write/writer.h"
#include "replay/replay.h"
#include "replay/stack_health.h"

/* When to go on in a new file. */
struct switch_request {
    bool on_signal;
    u64 bytes, nanoseconds; /* or 0 */
};

static inline bool switch_is_wanted(struct switch_request request)
{
    return request.on_signal || request.bytes || request.nanoseconds;
}

struct recorder_settings {
    const char *path;
    u32 compression_level;
    bool unwinds, caches;
    bool all_build_ids; /* and not only those of binaries with samples */
    u64 size_limit;     /* of all files together; or 0 */
    struct switch_request switching;
    char *const *command_line;
    const struct metric_list *metrics; /* borrowed, or NULL */
};

struct recorder {
    struct recorder_settings settings;
    const struct schema *live; /* borrowed */
    struct schema stored;      /* what the file says, which describes the samples as they are written */
    struct round_sorter sorter;
    struct binary_set *binaries;
    struct keeper keeper;
    struct replay *replay;
    struct stack_health health; /* of the stacks that it has unwound */
    u64 samples, earlier_bytes; /* written to all files; and to those that are finished */
    struct text_list paths;
    atomic_bool is_full;

    /* Of the file that is being written. */
    struct writer *writer;
    struct description description;
    VECTOR(bool) was_hit; /* by binary */
    MAP(u64) totals;      /* by id */
    u64 first_time, last_time, opened_at;
};

/* Opens the file, so that a bad path is found before anything runs. */
MUST_CHECK struct error *recorder_create(const struct recorder_settings *settings,
                                         struct recorder **recorder);
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO(recorder)

MUST_CHECK struct error *recorder_begin(struct recorder *recorder, const struct schema *live,
                                        bool follows_tasks);

/* Goes on in a new file afterwards, if `switches` or the settings say so. */
MUST_CHECK struct error *recorder_add_round(struct recorder *recorder, struct output *round, bool switches);

/* `totals` are the last records, as sampler_append_totals gives them. */
MUST_CHECK struct error *recorder_finish(struct recorder *recorder, const struct output *totals);

/* Between recorder.c and recorder_samples.c. */
MUST_CHECK struct error *recorder_write_sample(void *recorder, const struct stream_sample *sample);
void recorder_mark_binary(struct recorder *recorder, u32 id);
