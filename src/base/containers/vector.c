#include "base/containers/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
    size_t doubled = MAX(*capacity * 2, 4);
    size_t larger = MAX(doubled, total);
    /* The capacity changes last, since libcohort goes on with the vector if memory runs out. */
    void *grown = memory_resize(items, larger, item_size);
    *capacity = larger;
    return grown;
}

int compare_u32(const void *a, const void *b)
{
    return COMPARE(load_u32(a), load_u32(b));
}

bool id_list_contains(const struct id_list *list, u32 id)
{
    FOR_EACH (item, list)
        if (*item == id)
            return true;
    return false;
}

void id_list_sort_unique(struct id_list *list)
{
    vector_sort(list, compare_u32);
    size_t kept = 0;
    FOR_EACH (id, list)
        if (!kept || list->items[kept - 1] != *id)
            list->items[kept++] = *id;
    list->count = kept;
}
