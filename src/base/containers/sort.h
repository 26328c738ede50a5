/* Sorting large arrays by a number, several times faster than qsort. */
#pragma once

#include "base/integers.h"

struct keyed_id {
    u64 key;
    u32 id;
};

/* Sorts items that each begin with a u64 by that number, lowest first. Equal items keep their order. */
void sort_by_key(void *items, size_t count, size_t item_size);

#define vector_sort_by_key(vector) sort_by_key((vector)->items, (vector)->count, sizeof(*(vector)->items))

/* In items so sorted, how many have a key no greater than `key`. */
static inline size_t count_up_to_key(const void *items, size_t count, size_t item_size, u64 key)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        if (load_u64((const char *)items + (low + count / 2) * item_size) <= key)
            low += count / 2;
    return low + (count && load_u64((const char *)items + low * item_size) <= key);
}

#define vector_count_up_to_key(vector, key) \
    count_up_to_key((vector)->items, (vector)->count, sizeof(*(vector)->items), key)
