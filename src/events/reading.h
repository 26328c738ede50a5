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
};

/* Every reading of a run has the same counters in the same order. Zero is the empty one. */
struct reading {
    VECTOR_OF(struct counter_value);
    u64 time;     /* in nanoseconds since the run began */
    u64 duration; /* the part of that in which the events were on */

    bool has_usage; /* a workload has ended, and these are its own */
    u64 user_time;
    u64 system_time;
    u64 peak_memory;
};

static inline void reading_deinit(struct reading *reading)
{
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
