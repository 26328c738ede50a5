#include "events/reading.h"

void reading_init_difference(struct reading *difference, const struct reading *now,
                             const struct reading *before, const struct event_list *events)
{
    *difference = *now;
    difference->items = NULL;
    difference->count = difference->capacity = 0;
    difference->duration -= before->duration;
    vector_assign(difference, now);
    for (size_t i = 0; i < MIN(now->count, before->count); i++) {
        struct counter_value *counter = &difference->items[i];
        counter->count = count_since(counter->count, before->items[i].count);
        if (events->events.items[counter->event].is_snapshot)
            counter->count.value = now->items[i].count.value;
    }
}
