/* The signals that matter during a run, turned into a descriptor so that no handler is needed. While this
 * lives, SIGINT, SIGTERM and SIGHUP only ask the run to stop, and a write to a closed pipe fails with EPIPE.
 * Make it before starting any thread: threads take over the blocked set. */
#pragma once

#include "base/error.h"

#include <signal.h>

/* Zero is the state in which nothing has been changed. */
struct signals {
    bool active;
    int fd; /* readable when a signal has come, SIGCHLD included */
    sigset_t original_mask;
    struct sigaction original_child_action;
};

struct stop_request {
    int signal;         /* 0 if there is no request */
    bool from_terminal; /* then the workload has had the signal too */
    bool is_prod;       /* SIGUSR2 came, which is no request to stop */
};

MUST_CHECK struct error *signals_init(struct signals *signals);
void signals_deinit(struct signals *signals);

/* Empties the descriptor, and returns the last request to stop that was in it. */
struct stop_request signals_take(const struct signals *signals);

/* Puts back the state from before signals_init. Safe between fork and exec. */
void signals_restore(const struct signals *signals);
