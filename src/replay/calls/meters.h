/* What each thread has counted so far, less what the probes have cost it. The difference of two readings of a
 * thread's meter is what happened between them. Not for use by two threads.
 *
 * Some events leave a record each time. The others are counters, which a probe reads; but only for the CPU
 * that the thread is on. So unless they are also read when it leaves a CPU, a move breaks the count. */
#pragma once

#include "base/containers/map.h"
#include "replay/calls/call.h"

struct counter_reading {
    u32 quantity;
    u64 value;
};

/* The counters of one group, as they were for one thread on one CPU. */
struct group_reading {
    u32 group;
    u32 cpu;
    size_t count;
    struct counter_reading counters[CALL_EVENT_LIMIT];
};

struct meter_settings {
    size_t quantity_count;
    bool is_counter[QUANTITY_LIMIT];
    bool reads_at_switches;
};

/* Zero is that of a thread that has just begun. */
struct meter {
    u64 occurrences[QUANTITY_LIMIT];
    u64 probe_costs[QUANTITY_LIMIT];
    VECTOR(struct group_totals) groups;
    u32 cpu_plus_one;
    u32 breaks; /* counters can be compared only between readings that have the same */
    bool has_missed_readings;
};

void meter_deinit(struct meter *meter);
void meter_take_reading(struct meter *meter, const struct meter_settings *settings,
                        const struct group_reading *reading);
void meter_take_cpu(struct meter *meter, const struct meter_settings *settings, u32 cpu);
void meter_take_loss(struct meter *meter);

/* One for each quantity. They wrap around, as the costs may be more than the counts. */
void meter_read(struct meter *meter, const struct meter_settings *settings, u32 group, u64 time, u64 *values);
