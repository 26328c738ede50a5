/* A command to measure. Its process is forked at once and held before exec, so that events can be opened on
 * it first. It is sent SIGTERM if the thread that made it dies. Commands use it through run.h. */
#pragma once

#include "base/containers/vector.h"
#include "base/text.h"
#include "base/undo.h"
#include "commands/process/signals.h"

#include <sys/resource.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

/* Zero is no workload. */
struct workload {
    pid_t pid;
    const char *name; /* borrowed */
    bool held;
    int socket_fd; /* while it is held: one byte lets it go, and the errno of a failed exec comes back */
    bool ended;
    int exit_status; /* once it has ended, as a shell would give it */
    int signal;      /* the one that killed it, or 0 */
    struct rusage usage;
    struct undo termination; /* listed while it lives, so the struct must not move */
};

/* Descriptors to become a workload's standard output, error and input; 0 leaves it ours. */
struct redirection {
    int output;
    int errors;
    int input;
};

/* The command starts with the signal state from before `signals`, and with each "NAME=VALUE" added to our
 * environment. */
MUST_CHECK struct error *workload_init(struct workload *workload, char *const *command,
                                       const struct text_list *environment, const struct signals *signals,
                                       struct redirection redirection);

/* Returns once exec has worked or failed. After a failure the workload has ended, with 126 or 127. */
MUST_CHECK struct error *workload_release(struct workload *workload);

/* Collects its status if it has ended, and says whether it has. Never blocks. */
bool workload_reap(struct workload *workload);

/* Signals it and its descendants, and wakes any that are stopped. */
void workload_signal(const struct workload *workload, int signal);

/* Kills it if it is still there. */
void workload_deinit(struct workload *workload);
