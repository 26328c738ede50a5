/* Real-time scheduling for the thread that drains the ring buffers. */
#pragma once

#include "base/error.h"

enum { HIGHEST_REALTIME_PRIORITY = 99 };

/* Gives the calling thread SCHED_FIFO, which no thread or child of its own inherits. A priority of 0 does
 * nothing. */
MUST_CHECK struct error *realtime_begin(u32 priority);

/* Undoes realtime_begin, given the same priority. */
void realtime_end(u32 priority);
