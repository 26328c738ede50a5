/* The counters that one thread keeps on itself, and taking a snapshot of them at the least cost: with rdpmc
 * where the kernel allows it, and else with one read for each group. Only that thread may read them. */
#pragma once

#include "capture/regions/layout.h"

struct own_counters;

/* Why they could not be opened. */
struct own_refusal {
    int errnum;
    u32 event; /* its number in the plan; NO_ID for a helper that counts nothing */
};

/* Opens and starts them, close-on-exec. Returns NULL if the kernel refuses. It borrows the layout. */
struct own_counters *own_counters_open(const struct counter_layout *layout, struct own_refusal *refusal);

/* Any thread may close them. */
void own_counters_destroy(struct own_counters *counters);

/* For a child of fork, which has the descriptors but not the pages that were mapped from them. */
void own_counters_destroy_in_child(struct own_counters *counters);

/* The groups of hardware events are read last at a region's start and first at its end, so that they see as
 * little as can be of the other reads. */
enum edge { AT_START, AT_END };

/* Fills in counter_layout_words words. False if a group could not be read. It does not allocate. */
bool own_counters_read(struct own_counters *counters, enum edge edge, u64 *snapshot);

/* Whether any group is read with no system call. */
bool own_counters_use_rdpmc(const struct own_counters *counters);
