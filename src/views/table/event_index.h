/* Which entries and stacks of a profile are of which event. With it each of many tables visits only its own,
 * so that a report's time does not follow its samples times its events. Any thread may read it. */
#pragma once

#include "views/stacks/weighted_stacks.h"

/* Some of a list's items, by their rising ids. Zero stands for all of them. */
struct selection {
    VECTOR_OF(u32);
    bool is_partial;
};

static inline size_t selection_count(const struct selection *selection, size_t all)
{
    return selection->is_partial ? selection->count : all;
}

static inline u32 selection_at(const struct selection *selection, size_t place)
{
    return selection->is_partial ? selection->items[place] : (u32)place;
}

struct event_items {
    struct selection entries;
    struct selection stacks;
};

void event_items_copy(struct event_items *items, const struct event_items *from);
void event_items_deinit(struct event_items *items);

/* By event. Zero is no index, which selects everything. */
struct event_index {
    VECTOR_OF(struct event_items);
};

/* `stacks` may be NULL. */
void event_index_init(struct event_index *index, const struct profile *profile,
                      const struct weighted_stacks *stacks);
void event_index_deinit(struct event_index *index);

/* The items of some events, and of those that they are the sums of. */
struct event_items event_index_select(const struct event_index *index, const struct profile *profile,
                                      const struct id_list *events);
