/* A perf.data opened for reading: from perf, simpleperf or cohort; a file, a pipe or a folder.
 *
 * Opening walks the records once, so everything below is known from then on and nothing changes: any thread
 * may read it. Texts, features and records borrow from the recording. */
#pragma once

#include "base/clock.h"
#include "base/containers/string_table.h"
#include "base/notes.h"
#include "perfdata/read/order.h"
#include "perfdata/recorded_binaries.h"

struct recording {
    char *name; /* for messages */
    bool is_pipe_form;
    bool is_simpleperf;
    bool is_cut_short; /* records are missing from its end */
    bool has_counts;   /* as a stat file does */
    bool has_switches;
    bool has_cpu_wide_switches;
    bool has_jit_dump;
    bool has_deferred_chains;
    u64 first_time; /* of its samples and its waits; 0 if they have none */
    u64 last_time;
    u64 first_switch_time; /* of its switch records and its totals, or 0 */
    u64 last_switch_time;
    struct embedded embedded;
    struct schema schema;
    struct origin origin;
    struct build_id_list build_ids;
    struct recorded_binaries binaries; /* the part of all this that finding symbols needs */

    struct span bytes;                     /* of its file, without what an archive has added */
    struct cursor archived;                /* that addition, or nothing */
    struct cursor features[FEATURE_LIMIT]; /* `next` is NULL for those that are absent */
    struct segment_list segments;          /* the file's own records first */
    struct time_index index;
    u64 mapping_count; /* of records that may name a binary */
    u64 record_bytes;  /* in all segments */
    struct string_table texts;
};

/* Is told now and then how far some long work has come. `tell` may be NULL. */
struct watcher {
    void *context;
    void (*tell)(void *context, u64 done, u64 total);
};

static inline void watcher_tell(struct watcher watcher, u64 done, u64 total)
{
    if (watcher.tell)
        watcher.tell(watcher.context, done, total);
}

/* The path "-" is standard input. What is amiss but can be read past goes into `notes`. */
MUST_CHECK struct error *recording_open(const char *path, struct watcher watcher, struct notes *notes,
                                        struct recording **recording);
void recording_destroy(struct recording *recording);
DEFINE_AUTO(recording)

/* An error if its file has changed since it was opened. */
MUST_CHECK static inline struct error *recording_check(const struct recording *recording)
{
    return error_wrap(segments_check(&recording->segments, NULL), "cannot read %s", recording->name);
}

static inline bool recording_has_feature(const struct recording *recording, enum feature feature)
{
    return recording->features[feature].next;
}

/* When it began, in nanoseconds since 1970, as far as the date of its file tells; or 0. */
static inline u64 recording_start_date(const struct recording *recording)
{
    u64 end = timespec_ns(recording->origin.written);
    u64 duration = recording->last_time - recording->first_time;
    return end - MIN(end, duration);
}

/* The records in time order. */
static inline struct record_stream *recording_stream(const struct recording *recording)
{
    return record_stream_create(&recording->index, &recording->segments, &recording->schema);
}

/* Whether it has a record of each context switch, of which there may have been none. */
static inline bool recording_tells_of_switches(const struct recording *recording)
{
    FOR_EACH (event, &recording->schema.list.events)
        if (event->attr.context_switch)
            return true;
    return false;
}
