#include "base/threads/distinct.h"

#include "base/containers/map.h"
#include "base/threads/parallel.h"

enum { KEYS_PER_SHARD = 8192, MOST_SHARDS = 1024 };

/* The keys of one shard lie together, in order of appearance. */
struct dealt_key {
    union {
        u64 key;
        u32 id; /* of a first appearance, once the repeats have been found */
    };
    u32 scope;
    u32 first; /* the place of its first appearance */
};

/* The keys that one list has in one shard. */
struct share {
    u32 start;
    u32 count;
    u32 new_count;
};

/* Until the last step, a list's `ids` are the places of its keys in `dealt`. */
struct numbering {
    struct key_list *lists;
    size_t list_count;
    key_reader *key_at;
    size_t shard_count;   /* a power of 2 */
    struct share *shares; /* by list, and then by shard */
    struct dealt_key *dealt;
};

static struct share *shares_of(const struct numbering *numbering, size_t list)
{
    return &numbering->shares[list * numbering->shard_count];
}

static void choose_shards(void *context, size_t index)
{
    enum { BITS_FOR_TABLE = 30 };
    const struct numbering *numbering = context;
    struct key_list *list = &numbering->lists[index];
    struct share *shares = shares_of(numbering, index);
    list->ids = memory_resize(NULL, list->count, sizeof *list->ids);
    for (size_t i = 0; i < list->count; i++) {
        struct distinct_key key = numbering->key_at(list->items, i);
        size_t shard = (id_map_hash(key.scope, key.key) >> BITS_FOR_TABLE) & (numbering->shard_count - 1);
        list->ids[i] = (u32)shard;
        shares[shard].count++;
    }
}

static void lay_out_shares(struct numbering *numbering)
{
    u32 start = 0;
    for (size_t shard = 0; shard < numbering->shard_count; shard++) {
        for (size_t list = 0; list < numbering->list_count; list++) {
            struct share *share = &shares_of(numbering, list)[shard];
            share->start = start;
            start += TAKE(share->count);
        }
    }
}

static void deal_keys(void *context, size_t index)
{
    const struct numbering *numbering = context;
    const struct key_list *list = &numbering->lists[index];
    struct share *shares = shares_of(numbering, index);
    for (size_t i = 0; i < list->count; i++) {
        struct distinct_key key = numbering->key_at(list->items, i);
        struct share *share = &shares[list->ids[i]];
        u32 place = share->start + share->count++;
        numbering->dealt[place] = (struct dealt_key){.key = key.key, .scope = key.scope};
        list->ids[i] = place;
    }
}

/* The table holds places, each plus one. */
static inline u32 first_appearance(const struct dealt_key *dealt, u32 place, u32 *table, size_t mask)
{
    struct dealt_key sought = dealt[place];
    for (size_t i = id_map_hash(sought.scope, sought.key);; i++) {
        u32 *slot = &table[i & mask];
        if (!*slot) {
            *slot = place + 1;
            return place;
        }
        const struct dealt_key *held = &dealt[*slot - 1];
        if (held->key == sought.key && held->scope == sought.scope)
            return *slot - 1;
    }
}

static size_t power_of_two_from(size_t least)
{
    size_t power = 1;
    while (power < least)
        power *= 2;
    return power;
}

static void find_repeats(void *context, size_t shard)
{
    enum { SLOTS_PER_KEY = 4 };
    const struct numbering *numbering = context;
    const struct share *last = &shares_of(numbering, numbering->list_count - 1)[shard];
    size_t key_count = last->start + last->count - shares_of(numbering, 0)[shard].start;
    size_t slot_count = power_of_two_from(key_count * SLOTS_PER_KEY);
    AUTO_FREE u32 *table = NEW_ARRAY(u32, slot_count);
    for (size_t list = 0; list < numbering->list_count; list++) {
        struct share *share = &shares_of(numbering, list)[shard];
        u32 end = share->start + share->count;
        u32 new_count = 0;
        for (u32 place = share->start; place < end; place++) {
            u32 first = first_appearance(numbering->dealt, place, table, slot_count - 1);
            numbering->dealt[place].first = first;
            new_count += first == place ? 1 : 0;
        }
        share->new_count = new_count;
    }
}

static u32 lay_out_ids(const struct numbering *numbering)
{
    u32 next = 0;
    for (size_t list = 0; list < numbering->list_count; list++) {
        numbering->lists[list].first_new = next;
        for (size_t shard = 0; shard < numbering->shard_count; shard++)
            next += shares_of(numbering, list)[shard].new_count;
    }
    return next;
}

/* Each item is left with the place of its key's first appearance. */
static void number_first_appearances(void *context, size_t index)
{
    const struct numbering *numbering = context;
    const struct key_list *list = &numbering->lists[index];
    u32 next = list->first_new;
    for (size_t i = 0; i < list->count; i++) {
        struct dealt_key *dealt = &numbering->dealt[list->ids[i]];
        if (dealt->first == list->ids[i])
            dealt->id = next++;
        list->ids[i] = dealt->first;
    }
}

static void fetch_ids(void *context, size_t index)
{
    const struct numbering *numbering = context;
    const struct key_list *list = &numbering->lists[index];
    for (size_t i = 0; i < list->count; i++)
        list->ids[i] = numbering->dealt[list->ids[i]].id;
}

u32 number_distinct_keys(struct key_list *lists, size_t list_count, key_reader *key_at)
{
    if (!list_count)
        return 0;
    size_t total = 0;
    for (size_t i = 0; i < list_count; i++)
        total += lists[i].count;
    size_t shard_count = power_of_two_from(MIN(total / KEYS_PER_SHARD, MOST_SHARDS));
    AUTO_FREE struct share *shares = NEW_ARRAY(struct share, list_count * shard_count);
    AUTO_FREE struct dealt_key *dealt = memory_resize(NULL, total, sizeof *dealt);
    struct numbering numbering = {lists, list_count, key_at, shard_count, shares, dealt};

    parallel_for_items(total, list_count, choose_shards, &numbering);
    lay_out_shares(&numbering);
    parallel_for_items(total, list_count, deal_keys, &numbering);
    parallel_for_items(total, shard_count, find_repeats, &numbering);
    u32 distinct_count = lay_out_ids(&numbering);
    parallel_for_items(total, list_count, number_first_appearances, &numbering);
    parallel_for_items(total, list_count, fetch_ids, &numbering);
    return distinct_count;
}
