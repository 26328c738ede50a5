/* Made-up ring buffers, filled as the kernel would fill them for --call-graph dwarf. The stacks are real:
 * they are this program's own, at many depths. Each CPU runs a process of its own. For one thread, which
 * plays the kernel. */
#pragma once

#include "capture/open/drainers.h"

struct made_up_rings {
    struct schema schema;
    VECTOR(struct ring) rings;
    VECTOR(struct output) samples; /* whole records, which lack their task and their time */
    u64 sample_count;              /* which decides how deep the next is */
};

MUST_CHECK struct error *made_up_rings_init(struct made_up_rings *made, size_t cpu_count, size_t ring_bytes);
void made_up_rings_deinit(struct made_up_rings *made);

/* These wait while the ring is full. Without `has_code`, memory with no file takes the place of the code. */
void made_up_rings_map(struct made_up_rings *made, size_t cpu, u64 time, bool has_code);
void made_up_rings_sample(struct made_up_rings *made, size_t cpu, u64 time);

/* Wakes the thread that drains the ring. */
void made_up_rings_wake(const struct made_up_rings *made, size_t cpu);
bool made_up_rings_is_drained(const struct made_up_rings *made, size_t cpu);

MUST_CHECK struct error *made_up_rings_start_drainers(struct made_up_rings *made, size_t cpus_each,
                                                      struct drainers **drainers);
