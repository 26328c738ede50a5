/* The signals that matter during a run, turned into a descriptor so that no handler is needed. While this
 * lives, SIGINT, SIGTERM and SIGHUP only ask the run to stop, and a write to a closed pipe fails with EPIPE.
 * Make it before starting any thread: threads take over the blocked set.
 *
 * One may be made and destroyed within the life of another, by the same thread. It then shares the outer
 * one's descriptor and changes nothing, so that no signal is lost between two inner ones. */
#pragma once

#include "base/error.h"

#include <signal.h>

/* Zero is the state in which nothing has been changed. It must not be moved. */
struct signals {
    int fd; /* readable when a signal has come, SIGCHLD included */
    sigset_t original_mask;
    struct sigaction original_child_action;
    int last_stop; /* in the outermost: the last signal that asked to stop, or 0 */
};

struct stop_request {
    int signal;         /* 0 if there is no request */
    bool from_terminal; /* then the workload has had the signal too */
    bool has_sigusr2;   /* which is no request to stop */
};

MUST_CHECK struct error *signals_init(struct signals *signals);
void signals_deinit(struct signals *signals);

/* Empties the descriptor, and returns the last request to stop that was in it. */
struct stop_request signals_take(const struct signals *signals);

/* Empties the descriptor, and returns the last signal that has asked to stop since the outermost was made,
 * whoever took it; or 0. */
int signals_stop_so_far(const struct signals *signals);

/* Puts back the state from before signals_init. Safe between fork and exec. */
void signals_restore(const struct signals *signals);
