#include "events/reading.h"

void reading_init_difference(struct reading *difference, const struct reading *now,
                             const struct reading *before)
{
    *difference = *now;
    difference->items = NULL;
    difference->count = difference->capacity = 0;
    difference->duration -= before->duration;
    for (size_t i = 0; i < now->count; i++)
        vector_push(difference, now->items[i])->count =
            count_since(now->items[i].count, i < before->count ? before->items[i].count : (struct count){0});
}
