#include "profile/sums.h"

void sums_init(struct sums *sums, const struct dimension_list *dimensions, size_t event_count)
{
    *sums = (struct sums){0};
    context_table_init(&sums->contexts, dimensions);
    vector_extend(&sums->set_aside, event_count);
}

void sums_copy(struct sums *copy, const struct sums *sums)
{
    *copy = (struct sums){.judged = sums->judged};
    context_table_init(&copy->contexts, &sums->contexts.dimensions);
    free(context_table_merge(&copy->contexts, &sums->contexts));
    location_table_copy(&copy->locations, &sums->locations);
    vector_assign(&copy->stacks, &sums->stacks);
    vector_assign(&copy->tree_ends, &sums->tree_ends);
    vector_assign(&copy->entries, &sums->entries);
    vector_assign(&copy->far_ends, &sums->far_ends);
    vector_assign(&copy->samples, &sums->samples);
    vector_assign(&copy->set_aside, &sums->set_aside);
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

void sums_seal(struct sums *sums)
{
    location_table_seal(&sums->locations);
    id_map_deinit(&sums->far_ends.index);
}
