#include "profile/build/join.h"

#include "base/threads/distinct.h"
#include "base/threads/parallel.h"

/* The arrays say what each of the part's ids is in the joined sums. */
struct part {
    struct accumulator *accumulator;
    struct sums *sums;
    u32 *contexts;
    u32 *far_ends;
    u32 *kinds;
    u32 *nodes; /* NO_ID for one that is left out */
    u32 first_node;
    u32 node_count; /* that are kept */
    size_t first_sample;
};

/* The arrays are by part. */
struct join {
    struct sums *joined;
    struct part *parts;
    struct key_list *locations;
    struct key_list *entries;
    size_t count;
    size_t items; /* how much there is to do */
    size_t entry_ranges;
};

static void join_deinit(struct join *join)
{
    for (size_t i = 0; i < join->count; i++) {
        free(join->parts[i].contexts);
        free(join->parts[i].far_ends);
        free(join->parts[i].kinds);
        free(join->parts[i].nodes);
        free(join->locations[i].ids);
        free(join->entries[i].ids);
    }
    free(join->parts);
    free(join->locations);
    free(join->entries);
}

/* Locations. */

static struct distinct_key key_of_location(const void *items, size_t index)
{
    struct location location = ((const struct location *)items)[index];
    return (struct distinct_key){location.offset, location_scope(location)};
}

static void copy_new_locations(void *context, size_t index)
{
    const struct join *join = context;
    struct location_table *own = &join->parts[index].sums->locations;
    const struct key_list *list = &join->locations[index];
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] >= list->first_new)
            join->joined->locations.items[list->ids[i]] = own->items[i];
    location_table_deinit(own);
}

static void join_locations(struct join *join)
{
    struct location_table *joined = &join->joined->locations;
    for (size_t i = 0; i < join->count; i++) {
        const struct location_table *own = &join->parts[i].sums->locations;
        join->locations[i] = (struct key_list){own->items, .count = own->count};
        location_table_add_binaries(joined, own);
    }
    u32 count = number_distinct_keys(join->locations, join->count, key_of_location);
    vector_set_count(joined, count);
    parallel_for_items(join->items, join->count, copy_new_locations, join);
}

/* What tells entries apart. */

static void join_kinds(struct part *part, struct entry_kinds *joined)
{
    const struct entry_kinds *own = &part->accumulator->kinds;
    part->kinds = NEW_ARRAY(u32, own->count);
    for (size_t i = 0; i < own->count; i++) {
        struct entry_kind kind = own->items[i];
        kind.context = part->contexts[kind.context];
        kind.far_end = renumber(part->far_ends, kind.far_end);
        part->kinds[i] = entry_kinds_intern(joined, &kind);
    }
}

static struct distinct_key key_of_entry(const void *items, size_t index)
{
    const struct part *part = items;
    struct entry_key own = part->accumulator->keys.items[index];
    return (struct distinct_key){own.key, part->kinds[own.kind]};
}

static void number_entries(struct join *join)
{
    struct entry_kinds kinds = {0};
    for (size_t i = 0; i < join->count; i++) {
        struct part *part = &join->parts[i];
        part->contexts = context_table_merge(&join->joined->contexts, &part->sums->contexts);
        part->far_ends =
            sums_merge_far_ends(join->joined, part->sums, part->contexts, join->locations[i].ids);
        join_kinds(part, &kinds);
        join->entries[i] = (struct key_list){part, .count = part->sums->entries.count};
    }
    map_deinit(&kinds);
    u32 count = number_distinct_keys(join->entries, join->count, key_of_entry);
    vector_set_count(&join->joined->entries, count);
}

/* Stacks. A part keeps only those of the entries that no earlier part had. */

static void choose_nodes(void *context, size_t index)
{
    enum { KEPT = 0 };
    const struct join *join = context;
    struct part *part = &join->parts[index];
    const struct stack_tree *tree = &part->sums->stacks;
    const struct key_list *entries = &join->entries[index];
    u32 *nodes = memory_resize(NULL, tree->count, sizeof *nodes);
    memset(nodes, 0xff, tree->count * sizeof *nodes);
    u32 count = 0;
    for (size_t i = 0; i < entries->count; i++) {
        if (entries->ids[i] < entries->first_new)
            continue;
        u32 node = part->sums->entries.items[i].stack;
        for (; is_stack_node(node) && nodes[node] != KEPT; node = tree->items[node].caller) {
            nodes[node] = KEPT;
            count++;
        }
    }
    part->nodes = nodes;
    part->node_count = count;
}

static void copy_nodes(void *context, size_t index)
{
    const struct join *join = context;
    const struct part *part = &join->parts[index];
    struct stack_tree *tree = &part->sums->stacks;
    const u32 *locations = join->locations[index].ids;
    u32 next = part->first_node;
    for (size_t i = 0; i < tree->count; i++) {
        if (part->nodes[i] == NO_ID)
            continue;
        struct stack_node node = tree->items[i];
        u32 caller = is_stack_node(node.caller) ? part->nodes[node.caller] : node.caller;
        join->joined->stacks.items[next] = (struct stack_node){caller, locations[node.item]};
        part->nodes[i] = next++;
    }
    stack_tree_deinit(tree);
}

static void join_stacks(struct join *join)
{
    parallel_for_items(join->items, join->count, choose_nodes, join);
    u32 count = 0;
    for (size_t i = 0; i < join->count; i++) {
        join->parts[i].first_node = count;
        count += join->parts[i].node_count;
        vector_push(&join->joined->tree_ends, count);
    }
    vector_set_count(&join->joined->stacks, count);
    parallel_for_items(join->items, join->count, copy_nodes, join);
}

/* Entries. A thread takes a range of the joined ones, and looks through all parts for what belongs there. */

static struct entry renumbered_entry(const struct join *join, size_t index, struct entry entry)
{
    const struct part *part = &join->parts[index];
    entry.context = part->contexts[entry.context];
    entry.location = renumber(join->locations[index].ids, entry.location);
    entry.stack = renumber(part->nodes, entry.stack);
    entry.far_end = renumber(part->far_ends, entry.far_end);
    return entry;
}

static void add_up_entries(void *context, size_t range)
{
    const struct join *join = context;
    struct entry_list *joined = &join->joined->entries;
    size_t start = joined->count * range / join->entry_ranges;
    size_t size = joined->count * (range + 1) / join->entry_ranges - start;
    struct large_squares large = {0};
    for (size_t index = 0; index < join->count; index++) {
        const struct key_list list = join->entries[index];
        const struct sums *own = join->parts[index].sums;
        bool ends_before_range = index + 1 < join->count && join->entries[index + 1].first_new <= start;
        if (ends_before_range)
            continue;
        for (u32 i = 0; i < list.count; i++) {
            u32 id = list.ids[i];
            if (id - start >= size)
                continue;
            const struct entry *entry = &own->entries.items[i];
            struct entry *sum = &joined->items[id];
            if (id >= list.first_new) {
                *sum = renumbered_entry(join, index, *entry);
            } else {
                weight_add(&sum->weight, entry->weight);
                sum->outermost_samples += entry->outermost_samples;
                squares_add(&large, id, sum, (u64)entry->squares);
            }
            const u128 *aside = map_find(&own->large_squares, 0, i);
            if (aside)
                squares_add(&large, id, sum, *aside);
        }
    }
    squares_settle(&large, joined);
}

static void join_entries(struct join *join)
{
    /* More would spend their time on looking. */
    enum { MOST_RANGES = 16 };
    join->entry_ranges = MIN(join->count, MOST_RANGES);
    parallel_for_items(join->items, join->entry_ranges, add_up_entries, join);
}

/* The rest. */

static void copy_samples_and_free(void *context, size_t index)
{
    const struct join *join = context;
    const struct part *part = &join->parts[index];
    size_t next = part->first_sample;
    FOR_EACH (sample, &part->sums->samples) {
        struct timed_sample *copy = &join->joined->samples.items[next++];
        *copy = *sample;
        copy->entry = join->entries[index].ids[sample->entry];
    }
    sums_deinit(part->sums);
    accumulator_deinit(part->accumulator);
}

static void join_samples(struct join *join)
{
    size_t count = 0;
    for (size_t i = 0; i < join->count; i++) {
        join->parts[i].first_sample = count;
        count += join->parts[i].sums->samples.count;
    }
    vector_set_count(&join->joined->samples, count);
    parallel_for_items(join->items + count, join->count, copy_samples_and_free, join);
}

/* What belongs to no entry. */
static void add_totals(struct sums *joined, const struct sums *part)
{
    for (size_t i = 0; i < joined->set_aside.count; i++)
        weight_add(&joined->set_aside.items[i], part->set_aside.items[i]);
    stack_health_add(&joined->judged, part->judged);
}

void accumulators_join(struct sums *joined, struct accumulator *const *accumulators, size_t count)
{
    SCOPED(join) join = {.joined = joined,
                         .parts = NEW_ARRAY(struct part, count),
                         .locations = NEW_ARRAY(struct key_list, count),
                         .entries = NEW_ARRAY(struct key_list, count),
                         .count = count};
    for (size_t i = 0; i < count; i++) {
        struct sums *sums = accumulators[i]->sums;
        join.parts[i] = (struct part){.accumulator = accumulators[i], .sums = sums};
        join.items += sums->entries.count + sums->stacks.count;
        add_totals(joined, sums);
    }
    join_locations(&join);
    number_entries(&join);
    if (accumulators[0]->keeps_stacks)
        join_stacks(&join);
    join_entries(&join);
    join_samples(&join);
}
