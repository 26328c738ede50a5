#include "base/containers/map.h"

enum { FIRST_SLOT_COUNT = 16 };

/* How many keys a table may hold. While it fits the cache, a collision costs more than a larger table does:
 * it is a branch that no CPU foresees. */
static size_t room_in(size_t slot_count)
{
    enum { SMALL_TABLE = 1 << 14, MEDIUM_TABLE = 1 << 17 };
    size_t eighth = slot_count / 8;
    if (slot_count <= SMALL_TABLE)
        return eighth;
    return slot_count <= MEDIUM_TABLE ? 3 * eighth : 5 * eighth;
}

void id_map_grow(struct id_map *map)
{
    AUTO_FREE struct id_slot *old_slots = map->slots;
    size_t old_count = old_slots ? map->mask + 1 : 0;
    size_t slot_count = MAX(old_count * 2, FIRST_SLOT_COUNT);

    map->slots = memory_for_table(slot_count, sizeof *map->slots);
    map->mask = slot_count - 1;
    map->room = room_in(slot_count);
    for (size_t i = 0; i < old_count; i++)
        if (old_slots[i].id_plus_one)
            *id_map_probe(map, old_slots[i].scope, old_slots[i].key) = old_slots[i];
}

void id_map_remove(struct id_map *map, u32 scope, u64 key)
{
    if (id_map_find(map, scope, key) == NO_ID)
        return;

    /* Later keys move back into the hole when their probes pass through it, so no tombstone is needed. */
    size_t hole = (size_t)(id_map_probe(map, scope, key) - map->slots);
    for (size_t i = (hole + 1) & map->mask; map->slots[i].id_plus_one; i = (i + 1) & map->mask) {
        size_t home = id_map_hash(map->slots[i].scope, map->slots[i].key);
        size_t steps_from_home = (i - home) & map->mask;
        size_t steps_from_hole = (i - hole) & map->mask;
        if (steps_from_home >= steps_from_hole) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole] = (struct id_slot){0};
    map->count--;
}

void id_map_clear(struct id_map *map)
{
    if (map->count)
        memset(map->slots, 0, (map->mask + 1) * sizeof *map->slots);
    map->count = 0;
}

void id_map_deinit(struct id_map *map)
{
    free(map->slots);
    *map = (struct id_map){0};
}
