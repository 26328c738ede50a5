/* Turns rounds of live records into a recording: orders them, has each sample encoded, and preserves the
 * binaries that have samples. One thread uses it at a time, but any may ask recorder_is_full. */
#pragma once

#include "base/io/output.h"
#include "capture/regions/channel.h"
#include "events/metrics/metrics.h"
#include "perfdata/features/enclosures.h"
#include "perfdata/features/ending.h"
#include "perfdata/features/labels.h"
#include "perfdata/rounds.h"
#include "replay/stacks/stack_health.h"
#include "replay/summary.h"

/* When to go on in a new file. */
struct switch_request {
    bool on_signal;
    bool on_part;    /* at each recorder_end_part */
    u32 most_files;  /* finished ones that are kept; or 0 */
    u64 bytes;       /* or 0 */
    u64 nanoseconds; /* or 0 */
};

static inline bool switch_is_wanted(struct switch_request request)
{
    return request.on_signal || request.on_part || request.bytes || request.nanoseconds;
}

struct recorder_settings {
    const char *path;
    u32 compression_level;
    u32 unwinding_threads; /* or 0 for as many as the load needs */
    bool unwinds;
    bool caches;
    bool omits_build_ids;
    bool overwrites; /* a flight recording: only the newest records reach a file, at a switch or at the end */
    bool dates_path; /* even if there is one file */
    bool reads_interpreters;
    bool removes_litter;      /* see capture/jit/litter.h */
    bool keeps_command_lines; /* of the programs that start */
    bool all_build_ids;       /* and not only those of binaries with samples */
    u64 size_limit;           /* of all files together; or 0 */
    u64 least_write;          /* records wait until there are so many bytes of them, or the file ends */
    struct switch_request switching;
    char *const *command_line;
    struct region_channel *regions;    /* borrowed, or NULL */
    const struct metric_list *metrics; /* borrowed, or NULL */
    const struct labels *labels;       /* likewise */

    /* Is told of each file that is finished, on the recorder's thread, and may remove it. May be NULL. */
    void (*take_file)(void *context, const char *path);
    void *file_taker;
};

struct recorder;

/* Opens the file, so that a bad path is found before anything runs. */
MUST_CHECK struct error *recorder_create(const struct recorder_settings *settings,
                                         struct recorder **recorder);
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO(recorder)

/* Writes the header. It borrows the schema of the live records. */
MUST_CHECK struct error *recorder_begin(struct recorder *recorder, const struct schema *live,
                                        bool follows_tasks);

/* How many bytes of records a flight recording keeps. Call it before the first round. */
void recorder_limit_window(struct recorder *recorder, size_t bytes);

/* Gives the file its name, and so moves an earlier one aside. Call it once the run has started. */
MUST_CHECK struct error *recorder_publish(struct recorder *recorder);

bool recorder_writes_to_pipe(const struct recorder *recorder);

/* Whether it has reached its size limit, and takes no more samples. */
bool recorder_is_full(const struct recorder *recorder);

/* For the thread that drains the rings: the writer may come to the round when its processes have gone. */
MUST_CHECK struct error *recorder_read_command_lines(struct recorder *recorder, struct round *round);

/* Goes on in a new file afterwards, if `switches` or the settings say so. A flight recording writes a
 * snapshot. */
MUST_CHECK struct error *recorder_add_round(struct recorder *recorder, struct round *round, bool switches);

/* Ends the file with totals that are of its own time alone, and goes on in a new one. */
MUST_CHECK struct error *recorder_end_part(struct recorder *recorder, const struct output *totals);

/* Adds an enclosure with no key to the file. */
void recorder_enclose(struct recorder *recorder, enum enclosure_kind kind, struct span bytes);

/* `totals` are the last records, as sampler_append_totals gives them. */
MUST_CHECK struct error *recorder_finish(struct recorder *recorder, const struct output *totals,
                                         struct ending ending);

/* What a finished recorder has written. */
struct recorder_summary {
    struct sample_counts counts;
    struct stack_health health; /* of the stacks that it has unwound */
    u64 bytes;
    char *files; /* in words, for the caller to free */
};

/* Also notes what the recording lacks. */
struct recorder_summary recorder_summarise(const struct recorder *recorder, struct notes *notes);
