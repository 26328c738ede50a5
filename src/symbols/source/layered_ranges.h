/* Ranges of addresses that lie over each other, as inlined calls do, made flat so that the topmost at an
 * address is found by one search. Zero has none. */
#pragma once

#include "base/containers/sort.h"
#include "base/containers/vector.h"

/* Some addresses, and the index of what they belong to. */
struct owned_range {
    u64 start;
    u64 end;
    u32 owner;
};

struct range_list {
    VECTOR_OF(struct owned_range);
};

struct layered_ranges {
    VECTOR_OF(struct keyed_id); /* the owner from each address on, or NO_ID */
};

/* Later ranges lie over earlier ones. */
void layered_ranges_init(struct layered_ranges *layers, const struct range_list *ranges);

static inline u32 layered_ranges_owner(const struct layered_ranges *layers, u64 address)
{
    size_t count = vector_count_up_to(layers, key, address);
    return count ? layers->items[count - 1].id : NO_ID;
}
