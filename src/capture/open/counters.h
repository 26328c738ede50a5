/* A plan that is open for counting: the kernel's counters, and beside them the times that cohort measures
 * itself. It borrows the plan and the target. Not for use by two threads. */
#pragma once

#include "capture/cpu_time.h"
#include "capture/open/descriptors.h"

/* Zero is unopened. */
struct counters {
    struct descriptors descriptors;
    const struct target *target;
    bool wants_cpu_time;
    struct cpu_time cpu_time_before;
};

/* Opens one pass, and gives an empty reading its counters. */
MUST_CHECK struct error *counters_open(struct counters *counters, struct plan *plan, u32 pass,
                                       struct target *target, struct reading *reading, struct notes *notes);
void counters_deinit(struct counters *counters);

/* Brings that reading's counters up to date. The caller has set its duration and its usage. */
MUST_CHECK struct error *counters_read(struct counters *counters, struct reading *reading);
