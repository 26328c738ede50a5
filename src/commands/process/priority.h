/* The scheduling of threads that drain ring buffers. The kernel does not wait for them, so they go ahead of
 * the workload. Each call is about the calling thread. */
#pragma once

#include "base/error.h"

/* Takes the best nice value, where that is allowed. Threads that start meanwhile inherit it. Returns the
 * earlier value, for priority_restore. */
int priority_raise(void);
void priority_restore(int earlier);

enum { HIGHEST_REALTIME_PRIORITY = 99 };

/* Gives the calling thread SCHED_FIFO, which no thread or child of its own inherits. A priority of 0 does
 * nothing. */
MUST_CHECK struct error *realtime_begin(u32 priority);

/* Undoes realtime_begin, given the same priority. */
void realtime_end(u32 priority);
