/* Sorting large arrays by a number, several times faster than qsort. */
#pragma once

#include "base/integers.h"

struct keyed_id {
    u64 key;
    u32 id;
};

/* The size of an item, which must begin with the u64 `key`: the compiler checks that. */
#define SIZE_WITH_KEY(item, key)                                                                           \
    ({                                                                                                     \
        _Static_assert(offsetof(__typeof__(item), key) == 0 && _Generic((item).key, u64 : 1, default : 0), \
                       "the key is a u64 at the start of the item");                                       \
        sizeof(item);                                                                                      \
    })

/* Sorts by a field, lowest first. Equal items keep their order. */
#define sort_by(items, count, key) sort_by_first_word(items, count, SIZE_WITH_KEY(*(items), key))
#define vector_sort_by(vector, key) sort_by((vector)->items, (vector)->count, key)

/* The same, on every core if the items are many. */
#define parallel_sort_by(items, count, key) \
    parallel_sort_by_first_word(items, count, SIZE_WITH_KEY(*(items), key))

/* In items so sorted, how many have a key no greater than `value`. */
#define count_up_to(items, count, key, value) \
    count_up_to_first_word(items, count, SIZE_WITH_KEY(*(items), key), value)
#define vector_count_up_to(vector, key, value) count_up_to((vector)->items, (vector)->count, key, value)

/* For the macros above. */
void sort_by_first_word(void *items, size_t count, size_t item_size);
void parallel_sort_by_first_word(void *items, size_t count, size_t item_size);

/* A binary search whose steps do not depend on the keys, so that it compiles to no branch but the loop's. */
static inline size_t count_up_to_first_word(const void *items, size_t count, size_t item_size, u64 key)
{
    const char *bytes = items;
    if (!count)
        return 0;
    size_t low = 0;
    while (count > 1) {
        size_t half = count / 2;
        if (load_u64(bytes + (low + half) * item_size) <= key)
            low += half;
        count -= half;
    }
    return load_u64(bytes + low * item_size) <= key ? low + 1 : low;
}

static inline void sort_numbers(u64 *numbers, size_t count)
{
    sort_by_first_word(numbers, count, sizeof *numbers);
}
