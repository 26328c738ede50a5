#include "symbols/source/layered_ranges.h"

void layered_ranges_init(struct layered_ranges *layers, const struct range_list *ranges)
{
    *layers = (struct layered_ranges){0};
    FOR_EACH (range, ranges) {
        vector_push(layers, (struct keyed_id){range->start, NO_ID});
        vector_push(layers, (struct keyed_id){range->end, NO_ID});
    }
    vector_sort_by(layers, key);
    FOR_EACH (range, ranges) {
        size_t first = vector_count_up_to(layers, key, range->start) - 1;
        for (size_t i = first; i < layers->count && layers->items[i].key < range->end; i++)
            layers->items[i].id = range->owner;
    }
}
