/* Adds up entries' squares without rounding, so that a sum does not depend on how its samples were divided
 * among threads. A double is exact while it is small, and what would not fit is kept aside until the end.
 * Zero keeps none. Not for use by two threads. */
#pragma once

#include "base/containers/map.h"
#include "profile/entry.h"

struct large_squares {
    VECTOR_OF(u128);
    struct id_map index; /* by entry */
};

void squares_set_aside(struct large_squares *large, u32 id, u128 more);

static inline void squares_add(struct large_squares *large, u32 id, struct entry *entry, u128 more)
{
    const u64 largest_exact = BIT(52);
    if (LIKELY(more < largest_exact && entry->squares < (double)largest_exact))
        entry->squares += (double)(i64)more;
    else
        squares_set_aside(large, id, more);
}

/* Gives the entries what has been kept aside, and frees that. */
void squares_settle(struct large_squares *large, struct entry_list *entries);
