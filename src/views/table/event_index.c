#include "views/table/event_index.h"

static void selection_copy(struct selection *selection, const struct selection *from)
{
    vector_assign(selection, from);
    selection->is_partial = from->is_partial;
}

void event_items_copy(struct event_items *items, const struct event_items *from)
{
    selection_copy(&items->entries, &from->entries);
    selection_copy(&items->stacks, &from->stacks);
}

void event_items_deinit(struct event_items *items)
{
    vector_deinit(&items->entries);
    vector_deinit(&items->stacks);
}

void event_index_init(struct event_index *index, const struct profile *profile,
                      const struct weighted_stacks *stacks)
{
    *index = (struct event_index){0};
    vector_extend(index, profile_events(profile)->events.count);
    const struct entry_list *entries = profile_entries(profile);
    for (u32 id = 0; id < entries->count; id++)
        vector_push(&index->items[entries->items[id].event].entries, id);
    for (u32 id = 0; stacks && id < stacks->count; id++)
        vector_push(&index->items[stacks->items[id].event].stacks, id);
}

void event_index_deinit(struct event_index *index)
{
    FOR_EACH (items, index)
        event_items_deinit(items);
    vector_deinit(index);
}

static void add_ids(struct selection *selection, const struct selection *more)
{
    FOR_EACH (id, more)
        vector_push(selection, *id);
}

struct event_items event_index_select(const struct event_index *index, const struct profile *profile,
                                      const struct id_list *events)
{
    if (!index->count)
        return (struct event_items){0};
    SCOPED(id_list) sampled = {0};
    FOR_EACH (event, events) {
        vector_push(&sampled, *event);
        FOR_EACH (part, &profile_events(profile)->events.items[*event].parts)
            vector_push(&sampled, *part);
    }
    id_list_sort_unique(&sampled);

    struct event_items items = {.entries.is_partial = true, .stacks.is_partial = true};
    FOR_EACH (event, &sampled) {
        add_ids(&items.entries, &index->items[*event].entries);
        add_ids(&items.stacks, &index->items[*event].stacks);
    }
    if (sampled.count > 1) {
        vector_sort(&items.entries, compare_u32);
        vector_sort(&items.stacks, compare_u32);
    }
    return items;
}
