/* One ring buffer, which the kernel writes and we read. Not for use by two threads. */
#pragma once

#include "base/io/output.h"
#include "perfdata/schema.h"

struct ring {
    int fd; /* of the event that it is mapped through; poll wakes on it */
    struct perf_event_mmap_page *control;
    const u8 *data;
    size_t size; /* a power of two */
};

/* Takes over the descriptor, even if it fails. Returns 0 or the errno. */
MUST_CHECK int ring_map(struct ring *ring, int fd, size_t pages);
void ring_deinit(struct ring *ring);

/* Appends the records that it holds, and gives their room back. With a schema, samples lose the part of their
 * stacks that was not in use, which is then never touched. Says whether the ring may have been full. */
bool ring_drain(struct ring *ring, const struct schema *schema, struct output *records);
