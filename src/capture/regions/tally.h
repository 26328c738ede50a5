/* One thread's regions: it reads the thread's counters where each begins and ends, and adds the difference to
 * the region's slot in a pool. A region takes in those within it, and one within itself counts once.
 *
 * A tally outlives its thread, and serves a later one. It borrows the layout and the pool, and is for one
 * thread at a time. */
#pragma once

#include "base/containers/string_table.h"
#include "capture/regions/own_counters.h"
#include "capture/regions/pool.h"

struct tally_region {
    const char *name;
    slot_word *slot;
    struct tally_region *within; /* is open whenever this is; or NULL */
    struct tally_region *next_open;
    u64 depth;
    u64 reads_before;
    bool is_spoilt; /* the counters could not be read at its start */
    u64 start[];
};

/* Zero but for the first two is a tally with no regions and no counters. */
struct tally {
    const struct counter_layout *layout;
    struct region_pool *pool;
    struct own_counters *counters; /* NULL if the thread has none */
    size_t words;
    u64 *snapshot;
    u64 *paused_at;
    u64 reads;
    struct tally_region *open; /* the one that began last */
    struct string_table names;
    VECTOR(struct tally_region *) regions; /* by the number of the name */
    struct tally_region *last;
};

/* Opens the counters for the calling thread. If they are refused, the pool is told why. */
bool tally_take_thread(struct tally *tally);

/* Closes them, and counts the regions that are still open as faults. */
void tally_leave_thread(struct tally *tally);
void tally_deinit(struct tally *tally);

/* NULL for a name that has not been added. */
static ALWAYS_INLINE struct tally_region *tally_find(struct tally *tally, const char *name)
{
    if (LIKELY(tally->last && text_equal(tally->last->name, name)))
        return tally->last;
    u32 number = string_table_find(&tally->names, name);
    if (number == NO_ID)
        return NULL;
    tally->last = tally->regions.items[number];
    return tally->last;
}

/* NULL if the pool is full. */
struct tally_region *tally_add(struct tally *tally, const char *name);

/* What happens between these two is left out of the regions that are open. It is for our own rare work, such
 * as making room for a new name, which may take page faults. */
void tally_pause(struct tally *tally);
void tally_resume(struct tally *tally);

/* These do not allocate. The tally must have counters. */
void tally_begin(struct tally *tally, struct tally_region *region);
void tally_end(struct tally *tally, struct tally_region *region);
