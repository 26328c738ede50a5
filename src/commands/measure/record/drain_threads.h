/* Starts the threads that drain a recording's ring buffers, and gives them their CPUs and their priority. */
#pragma once

#include "capture/open/sampler.h"
#include "capture/target.h"

/* If the layout is empty, it chooses one, and leaves `drainers` NULL where the caller can drain all itself.
 */
MUST_CHECK struct error *drain_threads_start(struct sampler *sampler, const struct drain_layout *layout,
                                             const struct target *target, u32 realtime_priority,
                                             struct drainers **drainers);
