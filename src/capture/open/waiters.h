/* Stacks of the waits that the kernel does not sample: those that began before the measuring, and all for a
 * user who may not. /proc tells where a blocked thread's user stack is, and that stays as it is until the
 * thread wakes. So a wait that lasts until it is looked at gets a sample, as the kernel would have written
 * it. Zero has seen no thread. */
#pragma once

#include "capture/open/sampler.h"
#include "host/process_memory.h"

struct waiters {
    MAP(u64) sampled_at; /* by tid: how often it had blocked when it was last sampled */
    struct process_memory memory;
};

void waiters_deinit(struct waiters *waiters);

/* Appends a sample of the off-CPU event for each of the threads that is in a new wait, if that event takes a
 * copy of the stack. */
void waiters_sample(struct waiters *waiters, const struct sampler *sampler, const struct thread_list *threads,
                    struct output *records);
