/* Counts events over one run of a target. */
#pragma once

#include "capture/gate.h"

/* Either call may be NULL. */
struct counting_listener {
    void *context;
    /* The events are open and settled, and `sites` has its sites. Nothing has run yet. */
    struct error *(*on_open)(void *context, const struct target *target, const struct reading *sites);
    /* At the end of each interval, the last and shorter one included. */
    struct error *(*on_interval)(void *context, const struct reading *reading);
};

struct counting_request {
    struct event_list *events;
    const struct target_request *target;
    struct gate_request gate;
    u32 pass;
    bool each_cpu;
    u64 interval;       /* in nanoseconds, or 0 */
    u32 interval_limit; /* the run ends after so many, or 0 */
    struct redirection redirection;
    struct counting_listener listener;
};

struct counting_result {
    struct reading reading;
    int exit_status; /* set after an error too */
    bool was_interrupted;
};

static inline void counting_result_deinit(struct counting_result *result)
{
    reading_deinit(&result->reading);
}

MUST_CHECK struct error *counting_run(const struct counting_request *request, struct counting_result *result,
                                      struct notes *notes);

/* Runs a shell command without measuring it, with the same care for signals. */
MUST_CHECK struct error *run_unmeasured(const char *command, struct counting_result *result);
