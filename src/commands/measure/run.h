/* One measurement from start to end: its target, the workload if there is one, and what ends it.
 *
 *     run_create              the workload is forked and held
 *     descriptors_open        on run->target
 *     control_start_run       the events and the workload go
 *     control_wait            until run->end is set
 *     descriptors_switch      off; then read or drain them
 *     run_finish              the workload is gone, and run->exit_status is final
 *
 * A run changes the process's signal mask and raises its limit on descriptors, until it is destroyed.
 * So there is one at a time, made before any other thread and used by the thread that made it. */
#pragma once

#include "base/io/descriptor_lists.h"
#include "base/notes.h"
#include "capture/regions/channel.h"
#include "capture/target.h"
#include "commands/process/workload.h"

enum run_end {
    RUN_GOES_ON,
    RUN_WORKLOAD_ENDED,
    RUN_TARGET_ENDED,
    RUN_TIME_UP,
    RUN_INTERRUPTED,
    RUN_CUT_SHORT, /* the caller finished it first */
};

#define NO_DEADLINE UINT64_MAX

struct run {
    struct target target;
    struct workload workload;
    struct signals signals;
    struct rlimit original_descriptor_limit;
    u64 duration;
    u64 start_time; /* by monotonic_ns, like the next */
    u64 end_time;
    u64 next_target_check;
    enum run_end end;
    struct stop_request interruption;
    bool wakes_for_children; /* run_wait also returns when one has stopped; for the caller to set */
    bool got_sigusr2;        /* for the caller to clear */
    int exit_status;         /* for cohort to exit with: set by run_finish, and by a run_start that fails */
};

MUST_CHECK struct error *run_create(const struct target_request *request, struct redirection redirection,
                                    struct run **created);

/* The same for a workload that is to find a channel, which may be zero. */
MUST_CHECK struct error *run_create_with_channel(const struct target_request *request,
                                                 struct redirection redirection,
                                                 const struct region_channel *channel, struct run **created);

/* Lets the workload go, and fails if it cannot be executed. The run counts as having begun at `time`. */
MUST_CHECK struct error *run_start(struct run *run, u64 time);

/* Ends the run now, unless it has ended already. */
void run_cut_short(struct run *run);

/* Sleeps until the run ends, one of the caller's descriptors is ready, or monotonic_ns reaches `deadline`.
 * Sets every `revents`. */
MUST_CHECK struct error *run_wait(struct run *run, struct poll_list *watched, u64 deadline);

/* Ends a workload that still runs: politely, and after some seconds by force. */
void run_finish(struct run *run, struct notes *notes);

/* Finishes the run if that has not been done. */
void run_destroy(struct run *run);
DEFINE_AUTO(run)

/* The threads that are being measured by now, of a target that is not whole CPUs. */
void run_list_threads(const struct run *run, struct thread_list *threads);
