/* Counts in a perf.data, as `stat record` keeps them: maps of the threads and CPUs, the settings, and then
 * for each reading a STAT record for each counter and a STAT_ROUND. */
#pragma once

#include "events/outcome.h"
#include "events/reading.h"
#include "host/cpus.h"
#include "perfdata/recording.h"
#include "perfdata/write/writer.h"

/* In the numbers that STAT_CONFIG gives them. */
enum aggregation {
    AGGREGATE_BY_CPU,
    AGGREGATE_ALL,
    AGGREGATE_BY_SOCKET,
    AGGREGATE_BY_DIE,
    AGGREGATE_BY_CORE,
    AGGREGATE_BY_THREAD,

    /* These are never in a file. */
    AGGREGATE_BY_REGION,
    AGGREGATE_BY_NODE,
    AGGREGATE_BY_CLUSTER,
    AGGREGATE_BY_CACHE,
};

static inline bool aggregation_is_by_cpus(enum aggregation aggregation)
{
    return aggregation != AGGREGATE_ALL && aggregation != AGGREGATE_BY_THREAD &&
           aggregation != AGGREGATE_BY_REGION;
}

/* All that it takes to make sense of a run's readings, live or from a file. */
struct stat_setup {
    const struct event_list *events;     /* borrowed */
    const struct outcome_list *outcomes; /* borrowed */
    char *subject;                       /* what was measured, as a title says it */
    enum aggregation aggregation;
    bool covers_machine; /* everything on all CPUs was measured */
    bool is_unscaled;
    bool has_every_thread;      /* of the machine, each with counters of its own */
    bool keeps_instances_apart; /* of an uncore PMU, whose counts are otherwise added up */
    u64 interval;               /* in nanoseconds, or 0 */
    struct topology topology;
    MAP(char *) thread_names;                /* by tid */
    const struct string_table *region_names; /* by number, where regions are measured; borrowed */
};

void stat_setup_deinit(struct stat_setup *setup);

/* Writes one stat file. Zero is unopened. */
struct stat_writer {
    struct writer *writer;
    struct description description;
    struct schema schema;
    struct id_map thread_places;
};

MUST_CHECK struct error *stat_writer_begin(struct stat_writer *file, const struct stat_setup *setup,
                                           const struct reading *counters, char *const *command_line);
MUST_CHECK struct error *stat_writer_add(struct stat_writer *file, const struct reading *reading,
                                         bool is_final);
MUST_CHECK struct error *stat_writer_finish(struct stat_writer *file, const struct reading *last);
void stat_writer_deinit(struct stat_writer *file);

static inline bool recording_is_of_counts(const struct recording *recording)
{
    return recording->has_counts || recording_has_feature(recording, FEATURE_STAT);
}

struct stat_listener {
    void *context;
    struct error *(*on_reading)(void *context, const struct reading *reading, bool is_final);
};

/* Fills in the setup before the first reading is passed on. Its outcomes last until the last one has been. */
MUST_CHECK struct error *stat_file_read(const struct recording *recording, struct stat_setup *setup,
                                        struct stat_listener listener);

/* The fields of the records, for those who show them one by one. */
struct stat_record {
    u64 id;
    i32 cpu;
    i32 thread;
    struct count count;
};

enum { STAT_ROUND_INTERVAL, STAT_ROUND_FINAL };
enum { STAT_CONFIG_AGGREGATION, STAT_CONFIG_INTERVAL, STAT_CONFIG_SCALE };
enum { THREAD_MAP_NAME_SIZE = 16 };

/* In cohort's own feature, these follow "event.N." for an event that was not opened. */
#define KEY_NOT_PERMITTED "not-permitted"
#define KEY_NOT_SUPPORTED "not-supported"

struct stat_record stat_record_decode(struct cursor *body);

/* Any of the three encodings of a CPU map. The CPU -1 is NO_ID. */
void cpu_map_decode(struct cursor *body, struct id_list *cpus);
