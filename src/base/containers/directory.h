/* Pointers by key, for things that come and go: unlike a MAP, it reuses the room of what is removed. It does
 * not own what they point to. Zero is empty. */
#pragma once

#include "base/containers/map.h"

struct directory {
    struct id_map places;
    VECTOR(void *) entries; /* NULL at the free places */
    struct id_list free_places;
};

/* NULL if it is not there. */
static inline void *directory_find(const struct directory *directory, u32 scope, u64 key)
{
    u32 place = id_map_find(&directory->places, scope, key);
    return place == NO_ID ? NULL : directory->entries.items[place];
}

/* NULL removes the key. */
void directory_set(struct directory *directory, u32 scope, u64 key, void *entry);
void directory_deinit(struct directory *directory);
