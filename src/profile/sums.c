#include "profile/sums.h"

void sums_init(struct sums *sums, const struct dimension_list *dimensions, size_t event_count)
{
    *sums = (struct sums){0};
    context_table_init(&sums->contexts, dimensions);
    vector_extend(&sums->set_aside, event_count);
}

void sums_deinit(struct sums *sums)
{
    context_table_deinit(&sums->contexts);
    location_table_deinit(&sums->locations);
    stack_tree_deinit(&sums->stacks);
    id_list_deinit(&sums->tree_ends);
    vector_deinit(&sums->entries);
    map_deinit(&sums->large_squares);
    map_deinit(&sums->far_ends);
    vector_deinit(&sums->samples);
    vector_deinit(&sums->set_aside);
}

u32 sums_intern_far_end(struct sums *sums, struct far_end end)
{
    return map_intern(&sums->far_ends, end.context, end.location, end);
}

u32 *sums_merge_far_ends(struct sums *sums, const struct sums *other, const u32 *contexts,
                         const u32 *locations)
{
    u32 *far_ends = NEW_ARRAY(u32, other->far_ends.count);
    for (size_t i = 0; i < other->far_ends.count; i++) {
        struct far_end end = other->far_ends.items[i];
        far_ends[i] = sums_intern_far_end(
            sums, (struct far_end){contexts[end.context], renumber(locations, end.location)});
    }
    return far_ends;
}

void sums_add_totals(struct sums *sums, const struct sums *other)
{
    for (size_t i = 0; i < sums->set_aside.count; i++)
        weight_add(&sums->set_aside.items[i], other->set_aside.items[i]);
    stack_health_add(&sums->judged, other->judged);
}

void sums_merge(struct sums *sums, const struct sums *other)
{
    AUTO_FREE u32 *contexts = context_table_merge(&sums->contexts, &other->contexts);
    AUTO_FREE u32 *locations = location_table_merge(&sums->locations, &other->locations);
    u32 first_node = stack_tree_append_all(&sums->stacks, &other->stacks, locations);

    AUTO_FREE u32 *far_ends = sums_merge_far_ends(sums, other, contexts, locations);

    u32 first_entry = (u32)sums->entries.count;
    vector_reserve(&sums->entries, sums->entries.count + other->entries.count);
    FOR_EACH (entry, &other->entries) {
        struct entry *copy = vector_push(&sums->entries, *entry);
        copy->context = contexts[entry->context];
        copy->location = renumber(locations, entry->location);
        copy->stack = entry->stack == NO_ID ? NO_ID : first_node + entry->stack;
        copy->far_end = renumber(far_ends, entry->far_end);
    }
    FOR_EACH (sample, &other->samples) {
        struct timed_sample *copy = vector_push(&sums->samples, *sample);
        copy->entry += first_entry;
    }

    sums_add_totals(sums, other);
}

void sums_seal(struct sums *sums)
{
    location_table_seal(&sums->locations);
    id_map_deinit(&sums->far_ends.index);
}
