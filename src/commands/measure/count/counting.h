/* Counts events over one run of a target. For the main thread. */
#pragma once

#include "base/containers/string_table.h"
#include "commands/measure/control.h"

/* Either call may be NULL. */
struct counting_listener {
    void *context;
    /* The events are open, and the reading has its counters. Nothing has run yet. */
    struct error *(*on_open)(void *context, const struct target *target, const struct reading *counters);
    /* At the end of each interval, the last and shorter one included. */
    struct error *(*on_interval)(void *context, const struct reading *reading);
};

enum region_interest {
    REGIONS_IGNORED,
    REGIONS_NOTICED, /* a note says if the command has any */
    REGIONS_COUNTED, /* and nothing else */
};

struct region_request {
    enum region_interest interest;
    const struct text_list *wanted;
    struct string_table *names; /* gets those that are met, and so numbers them */
};

struct counting_request {
    const struct request_list *events;
    struct plan *plan; /* if it is empty, this run makes it; later runs then count the very same events */
    const struct target_request *target;
    struct control_request control;
    u32 pass;
    bool each_cpu;
    bool each_thread;   /* a target of whole CPUs is counted thread by thread */
    u64 interval;       /* in nanoseconds, or 0 */
    u32 interval_limit; /* the run ends after so many, or 0 */
    struct region_request regions;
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
MUST_CHECK struct error *run_unmeasured_with(const char *command, struct redirection redirection,
                                             struct counting_result *result);
