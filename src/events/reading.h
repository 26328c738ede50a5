/* What all the counters of a run read at one moment, live or from a stat file. Counts run from the start. */
#pragma once

#include "base/containers/vector.h"
#include "events/count.h"
#include "events/event.h"

/* What one counter read. A counter is one event on one thread and CPU; either is -1 for any. */
struct counter_value {
    u32 event;
    i32 tid;
    i32 cpu;
    u64 id;
    struct count count;
    u32 region;   /* or WHOLE_RUN */
    u64 overhead; /* the part of the value that measuring a region has added, as far as is known */
};

/* Regions of a program are numbered from 1. Where they are measured, this one is the time within any. */
enum { WHOLE_RUN };

/* Times are in nanoseconds, and the sum over the threads. */
struct region_reading {
    u64 calls;
    u64 duration;
    u64 overhead; /* of the duration */
    u64 cpu_time;
};

/* Every reading of a run has the same counters in the same order, but for those of a new region, which come
 * last. Zero is the empty one. */
struct reading {
    VECTOR_OF(struct counter_value);
    u64 time;     /* in nanoseconds since the run began */
    u64 duration; /* the part of that in which the events were on */

    VECTOR(struct region_reading) regions; /* by number; none unless regions are measured */

    bool has_usage; /* a workload has ended, and these are its own */
    u64 user_time;
    u64 system_time;
    u64 peak_memory;
};

static inline void reading_deinit(struct reading *reading)
{
    vector_deinit(&reading->regions);
    vector_deinit(reading);
}

/* What has been counted since an earlier reading of the same run, which may be empty. A snapshot keeps its
 * value. */
void reading_init_difference(struct reading *difference, const struct reading *now,
                             const struct reading *before, const struct event_list *events);

struct reading_list {
    VECTOR_OF(struct reading);
};

static inline void reading_list_deinit(struct reading_list *list)
{
    FOR_EACH (reading, list)
        reading_deinit(reading);
    vector_deinit(list);
}
