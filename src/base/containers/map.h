/* Hash maps with integer keys. Zero is the empty map.
 *
 * A key has two parts, a 32-bit scope and a 64-bit number, because most of ours do: an offset in a binary, an
 * address in a process, a frame under a caller. Pass scope 0 where one part is enough. For keys that are
 * strings or longer tuples, see string_table.h. */
#pragma once

#include "base/containers/vector.h"

struct id_slot {
    u64 key;
    u32 scope;
    u32 id_plus_one; /* 0 marks a free slot, so that fresh memory is an empty table */
};

/* Key to id, by open addressing. */
struct id_map {
    struct id_slot *slots;
    size_t mask; /* the number of slots, less one */
    size_t count;
    size_t room; /* it grows when the count reaches this */
};

void id_map_grow(struct id_map *map);
void id_map_remove(struct id_map *map, u32 scope, u64 key);
void id_map_clear(struct id_map *map);
void id_map_deinit(struct id_map *map);

/* The two halves of the whole product, laid over each other: a quick way to mix the bits of both numbers. */
static inline u64 folded_product(u64 a, u64 b)
{
    unsigned __int128 product = (unsigned __int128)a * b;
    return (u64)product ^ (u64)(product >> 64);
}

static inline size_t id_map_hash(u32 scope, u64 key)
{
    u64 whole_key = key + scope * 0xd6e8feb86659fd93ULL;
    return (size_t)(folded_product(whole_key, 0x9e3779b97f4a7c15ULL) >> 24);
}

/* The key's slot, or the free one where it would go. */
static inline struct id_slot *id_map_probe(const struct id_map *map, u32 scope, u64 key)
{
    for (size_t i = id_map_hash(scope, key);; i++) {
        struct id_slot *slot = &map->slots[i & map->mask];
        if (!slot->id_plus_one || (slot->key == key && slot->scope == scope))
            return slot;
    }
}

/* Starts to fetch the key's slot from memory, for a look-up that will come soon. Left as a call, it would
 * look to gcc like one with no effect, and be dropped. */
static ALWAYS_INLINE void id_map_prefetch(const struct id_map *map, u32 scope, u64 key)
{
    if (map->slots)
        __builtin_prefetch(&map->slots[id_map_hash(scope, key) & map->mask]);
}

/* The key's id, or NO_ID. */
static inline u32 id_map_find(const struct id_map *map, u32 scope, u64 key)
{
    return map->slots ? id_map_probe(map, scope, key)->id_plus_one - 1 : NO_ID;
}

/* The key's id. A key that is new gets the id `fresh`. */
static ALWAYS_INLINE u32 id_map_intern(struct id_map *map, u32 scope, u64 key, u32 fresh)
{
    if (UNLIKELY(map->count >= map->room))
        id_map_grow(map);
    struct id_slot *slot = id_map_probe(map, scope, key);
    if (!slot->id_plus_one) {
        *slot = (struct id_slot){.key = key, .scope = scope, .id_plus_one = fresh + 1};
        map->count++;
    }
    return slot->id_plus_one - 1;
}

static inline void id_map_set(struct id_map *map, u32 scope, u64 key, u32 id)
{
    if (id_map_intern(map, scope, key, id) != id)
        id_map_probe(map, scope, key)->id_plus_one = id + 1;
}

/* For a map that counts: raises the key's id, which starts at 0, by one. */
static inline void id_map_increment(struct id_map *map, u32 scope, u64 key)
{
    id_map_intern(map, scope, key, 0);
    id_map_probe(map, scope, key)->id_plus_one++;
}

static inline u32 id_slot_id(const struct id_slot *slot)
{
    return slot->id_plus_one - 1;
}

/* Declares `slot` as a pointer to each slot that is in use, in no useful order. */
#define FOR_EACH_SLOT(slot, map)                                                                        \
    for (const struct id_slot *slot = (map)->slots; slot && slot <= (map)->slots + (map)->mask; slot++) \
        if (slot->id_plus_one)

/* Key to value. It is also a vector of its values in order of arrival, so walking it is deterministic. */
#define MAP(type)            \
    struct {                 \
        VECTOR_OF(type);     \
        struct id_map index; \
    }

/* A pointer to the key's value, or NULL. */
#define map_find(map, scope, key)                                \
    ({                                                           \
        u32 found_ = id_map_find(&(map)->index, (scope), (key)); \
        found_ == NO_ID ? NULL : &(map)->items[found_];          \
    })

/* A pointer to the key's value, which starts as zero. */
#define map_entry(map, scope, key)                                                    \
    ({                                                                                \
        u32 entry_ = id_map_intern(&(map)->index, (scope), (key), (u32)(map)->count); \
        entry_ == (map)->count ? vector_extend(map, 1) : &(map)->items[entry_];       \
    })

/* The place of the key's value among the items. A key that is new gets this value. */
#define map_intern(map, scope, key, ...)                                                 \
    ({                                                                                   \
        u32 interned_ = id_map_intern(&(map)->index, (scope), (key), (u32)(map)->count); \
        if (UNLIKELY(interned_ == (map)->count))                                         \
            vector_push(map, __VA_ARGS__);                                               \
        interned_;                                                                       \
    })

#define map_deinit(map) (id_map_deinit(&(map)->index), vector_deinit(map))
