/* Numbers the distinct keys of some lists in order of first appearance, as one map would that met the lists
 * one after another, but on every core. Keys are dealt by their hash into shards that fit the cache, and each
 * shard finds its own repeats. So the work is the same however the keys are divided into lists. */
#pragma once

#include "base/integers.h"

/* As a key of an id_map. */
struct distinct_key {
    u64 key;
    u32 scope;
};

struct key_list {
    const void *items;
    size_t count;

    /* The results. Keys that are new in this list have the ids from `first_new` on, in rising order. */
    u32 *ids; /* by item; for the caller to free */
    u32 first_new;
};

/* May be called on any thread, and more than once for an item. */
typedef struct distinct_key key_reader(const void *items, size_t index);

/* Returns the number of distinct keys. */
u32 number_distinct_keys(struct key_list *lists, size_t list_count, key_reader *key_at);
