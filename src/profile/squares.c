#include "profile/squares.h"

/* Only the periods of a damaged recording get there. */
#define LARGEST_SUM ((u128)1 << 126)

static u128 bounded_sum(u128 a, u128 b)
{
    u128 sum = a + MIN(b, LARGEST_SUM);
    return MIN(sum, LARGEST_SUM);
}

void squares_set_aside(struct large_squares *large, u32 id, u128 more)
{
    u128 *sum = map_entry(large, 0, id);
    *sum = bounded_sum(*sum, more);
}

void squares_settle(struct large_squares *large, struct entry_list *entries)
{
    FOR_EACH_SLOT (slot, &large->index) {
        struct entry *entry = &entries->items[slot->key];
        entry->squares = (double)bounded_sum(large->items[id_slot_id(slot)], (u128)entry->squares);
    }
    map_deinit(large);
}
