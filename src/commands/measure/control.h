/* Turns the events on and off during a run: after a delay, or as perf's --control protocol says. For the
 * thread that made the run. */
#pragma once

#include "capture/open/descriptors.h"
#include "commands/measure/run.h"

#define DELAY_UNTIL_TOLD UINT64_MAX

enum { MOST_TIME_RANGES = 32 };

/* With ranges, the delay is the start of the first. These are its end, and the starts and ends of the others.
 */
struct later_edges {
    u64 times[2 * MOST_TIME_RANGES - 1]; /* in nanoseconds since the run began */
    size_t count;
};

struct control_request {
    struct later_edges edges;
    u64 delay;        /* in nanoseconds, or DELAY_UNTIL_TOLD */
    const char *ends; /* "fd:CONTROL[,ACK]" or "fifo:CONTROL[,ACK]", or NULL */
};

static inline bool control_is_wanted(const struct control_request *request)
{
    return request->delay || request->ends;
}

/* control_init checks this too. */
MUST_CHECK struct error *control_request_check(const struct control_request *request);

struct control {
    const struct descriptors *descriptors; /* borrowed */
    u64 delay;                             /* 0 once it is over */
    int command_fd;                        /* or -1 */
    int ack_fd;                            /* or -1 */
    char pending[64];                      /* the start of a command */
    struct later_edges edges;
    size_t passed_edges;
    bool is_on;
    u64 turned_on_at;
    u64 earlier_time_on;
};

MUST_CHECK struct error *control_init(struct control *control, const struct control_request *request);
void control_deinit(struct control *control);

/* Starts the events that are due, and then the run. */
MUST_CHECK struct error *control_start_run(struct control *control, const struct descriptors *descriptors,
                                           struct run *run);

/* As run_wait, acting on the delay and on commands meanwhile. It may return early. */
MUST_CHECK struct error *control_wait(struct control *control, struct run *run, struct poll_list *watched,
                                      u64 deadline, struct notes *notes);

/* For how long the events have been on, by a time of monotonic_ns. */
static inline u64 control_time_on(const struct control *control, u64 now)
{
    u64 since_turned_on = control->is_on && now > control->turned_on_at ? now - control->turned_on_at : 0;
    return control->earlier_time_on + since_turned_on;
}
