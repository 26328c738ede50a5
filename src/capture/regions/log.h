/* The ring in which a program's threads tell the recorder when they go from one region to another. Any number
 * of threads and processes write, and none ever waits; one thread reads. It is part of the channel's format,
 * which docs/formats.md describes. */
#pragma once

#include "base/containers/vector.h"

#include <stdatomic.h>

enum { LOG_ENTRIES = 1 << 21 };

/* From this time on, the thread is in these regions. */
struct region_change {
    u64 time;
    u32 tid;
    u32 path; /* the offset in the pool of a slot that has their names; 0 for none */
};

struct log_entry {
    _Atomic u64 time; /* which is written last; or one of the two below */
    u32 tid;
    u32 path;
};

enum { ENTRY_UNWRITTEN, ENTRY_TAKEN };

/* Zeroed memory is the empty log. */
struct region_log {
    _Alignas(64) _Atomic u64 head; /* how many entries have been claimed */
    _Atomic u64 lost;
    _Alignas(64) _Atomic u64 tail; /* and how many of those are free again */
    _Alignas(64) struct log_entry entries[LOG_ENTRIES];
};

void region_log_add(struct region_log *log, struct region_change change);

struct region_changes {
    VECTOR_OF(struct region_change);
};

/* Moves out all that has been written. The changes of one thread keep their order. */
void region_log_take(struct region_log *log, struct region_changes *changes);
