/* What each thread had counted when it exited, which `record -s` has the kernel tell. Any thread may read it
 * once it is built. */
#pragma once

#include "perfdata/recording.h"

struct thread_counts_row {
    u32 pid;
    u32 tid;
    u64 *values; /* one for each event of the recording */
};

struct thread_counts {
    MAP(struct thread_counts_row) rows; /* in the order of their first records */
    bool *is_counted;                   /* by event: whether any thread has a value */
};

/* The counts start as zero. */
MUST_CHECK struct error *thread_counts_build(struct thread_counts *counts, const struct recording *recording);
void thread_counts_deinit(struct thread_counts *counts);
