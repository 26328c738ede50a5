#include "base/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
    size_t doubled = MAX(*capacity * 2, 4);
    *capacity = MAX(doubled, total);
    return memory_resize(items, *capacity, item_size);
}

int compare_u32(const void *a, const void *b)
{
    return COMPARE(load_u32(a), load_u32(b));
}

int compare_u64(const void *a, const void *b)
{
    return COMPARE(load_u64(a), load_u64(b));
}
