#include "base/containers/directory.h"

void directory_set(struct directory *directory, u32 scope, u64 key, void *entry)
{
    struct id_list *free_places = &directory->free_places;
    u32 fresh = free_places->count ? *vector_last(free_places) : (u32)directory->entries.count;
    u32 place = id_map_intern(&directory->places, scope, key, fresh);
    if (place == fresh && free_places->count)
        free_places->count--;
    vector_cover(&directory->entries, place);
    directory->entries.items[place] = entry;
    if (!entry) {
        id_map_remove(&directory->places, scope, key);
        vector_push(free_places, place);
    }
}

void directory_deinit(struct directory *directory)
{
    id_map_deinit(&directory->places);
    vector_deinit(&directory->entries);
    id_list_deinit(&directory->free_places);
}
