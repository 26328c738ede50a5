/* Holds the processes of a workload whenever they map code, so that probes can be put there before it runs.
 * It uses ptrace, which slows system calls and keeps debuggers away, and so lets each process go as soon as
 * nothing more is awaited in it. Zero traces nothing. For the thread that made the run. */
#pragma once

#include "base/containers/map.h"
#include "base/error.h"

#include <sys/types.h>

struct tracer_listener {
    void *context;
    struct error *(*take_new_code)(void *context); /* the thread that has mapped it is stopped meanwhile */
    bool (*awaits)(void *context, u32 pid);
};

struct tracer {
    struct tracer_listener listener;
    pid_t workload;
    struct id_map pid_of_tid;  /* of those that are traced */
    struct id_map call_of_tid; /* the number of the system call that a thread is in */
};

/* The workload has not been released. It runs freely up to its exec. */
MUST_CHECK struct error *tracer_init(struct tracer *tracer, pid_t workload, struct tracer_listener listener);

/* Deals with the threads that have stopped, for a short while at most. Call it after SIGCHLD, and again while
 * `has_more` is set. */
MUST_CHECK struct error *tracer_serve(struct tracer *tracer, bool *has_more);

/* Lets all go. */
void tracer_deinit(struct tracer *tracer);
