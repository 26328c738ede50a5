/* System calls added up, for each thread and over all. A call counts when it returns. The summary owns its
 * data, which follows the threads and the kinds of call. Zero is empty. Not for use by two threads. */
#pragma once

#include "base/spread.h"
#include "replay/syscalls.h"

struct errno_count {
    int errnum;
    u64 calls;
};

struct syscall_tally {
    struct syscall_name name;
    u64 calls;
    u64 errors;
    VECTOR(struct errno_count) errnos;

    /* Of the calls whose entry was seen, in nanoseconds. */
    u64 timed_calls;
    u64 total;
    u64 least;
    u64 most;
    double sum_of_squares;
};

/* The standard error of the mean duration, as a share of that mean. */
double syscall_tally_relative_error(const struct syscall_tally *tally);

struct thread_syscalls {
    u32 order; /* of appearance */
    u32 pid;
    u32 tid;
    char *comm;
    u64 events; /* entries and returns */
    VECTOR(struct syscall_tally) tallies;
};

struct syscall_total {
    struct syscall_tally tally;
    struct spread durations;
};

struct syscall_summary {
    MAP(struct thread_syscalls) threads;
    MAP(struct syscall_total) totals;
    struct id_map tally_places; /* by thread and call */
    u64 events;
};

void syscall_summary_add(struct syscall_summary *summary, const struct syscall *call);

/* Puts calls in order of their time, longest first, and threads as perf does, with the busiest last. Nothing
 * may be added afterwards. */
void syscall_summary_sort(struct syscall_summary *summary);
void syscall_summary_deinit(struct syscall_summary *summary);
