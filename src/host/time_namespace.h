/* A time namespace shifts the clocks that its processes read, but not the times that the kernel gives
 * samples. Any thread may call, and nothing is allocated. */
#pragma once

#include "base/clock.h"

/* How far a process's clock is ahead of the kernel's. `process` is a pid or "self". */
u64 time_namespace_lead(const char *process, clockid_t clock);

/* What a sample by that clock would have as its time now. 0 for a clock that cannot be read. */
u64 sample_clock_ns(clockid_t clock);
