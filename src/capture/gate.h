/* Turns the events on and off during a run: after a delay, or as perf's --control protocol says. */
#pragma once

#include "capture/descriptors.h"
#include "capture/run.h"

#define DELAY_UNTIL_TOLD UINT64_MAX

struct gate_request {
    u64 delay;           /* in nanoseconds, or DELAY_UNTIL_TOLD */
    const char *control; /* "fd:CONTROL[,ACK]" or "fifo:CONTROL[,ACK]", or NULL */
};

struct gate {
    const struct descriptors *descriptors; /* borrowed */
    u64 delay;
    int control_fd, ack_fd; /* or -1 */
    char pending[64];       /* the start of a command */
    bool is_open;
    u64 opened_at, earlier_time_open;
};

MUST_CHECK struct error *gate_init(struct gate *gate, const struct gate_request *request);
void gate_deinit(struct gate *gate);

/* Starts the events that are due, and then the run. */
MUST_CHECK struct error *gate_start_run(struct gate *gate, const struct descriptors *descriptors,
                                        struct run *run);

/* As run_wait, acting on the delay and on commands meanwhile. `watched` needs room for one more. It may
 * return early. */
MUST_CHECK struct error *gate_wait(struct gate *gate, struct run *run, struct pollfd *watched, size_t count,
                                   u64 deadline, struct notes *notes);

/* For how long the events have been on, by a time of monotonic_ns. */
static inline u64 gate_time_open(const struct gate *gate, u64 now)
{
    return gate->earlier_time_open + (gate->is_open && now > gate->opened_at ? now - gate->opened_at : 0);
}
