#include "events/reading.h"

static void subtract_regions(struct reading *difference, const struct reading *now,
                             const struct reading *before)
{
    memset(&difference->regions, 0, sizeof difference->regions);
    vector_assign(&difference->regions, &now->regions);
    for (size_t i = 0; i < MIN(now->regions.count, before->regions.count); i++) {
        struct region_reading *region = &difference->regions.items[i];
        region->calls -= before->regions.items[i].calls;
        region->duration -= before->regions.items[i].duration;
        region->overhead -= before->regions.items[i].overhead;
        region->cpu_time -= before->regions.items[i].cpu_time;
    }
}

void reading_init_difference(struct reading *difference, const struct reading *now,
                             const struct reading *before, const struct event_list *events)
{
    *difference = *now;
    difference->items = NULL;
    difference->count = difference->capacity = 0;
    difference->duration -= before->duration;
    vector_assign(difference, now);
    subtract_regions(difference, now, before);
    for (size_t i = 0; i < MIN(now->count, before->count); i++) {
        struct counter_value *counter = &difference->items[i];
        counter->count = count_since(counter->count, before->items[i].count);
        counter->overhead -= MIN(counter->overhead, before->items[i].overhead);
        if (events->events.items[counter->event].is_snapshot)
            counter->count.value = now->items[i].count.value;
    }
}
