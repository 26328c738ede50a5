#include "profile/merge/merged_sums.h"

#include "profile/code/symbolizer.h"
#include "replay/marker.h"

static void drop_indexes(struct merged_sums *merged)
{
    stack_index_deinit(&merged->stack_index);
    string_table_deinit(&merged->entry_keys);
}

void merged_sums_deinit(struct merged_sums *merged)
{
    drop_indexes(merged);
    builds_deinit(&merged->builds);
    sums_deinit(&merged->sums);
}

/* What each id of a profile is in the merged sums. */
struct renumbering {
    const u32 *events; /* borrowed */
    u32 *contexts;
    u32 *locations;
    u32 *nodes;
    u32 *far_ends;
    u32 *entries;
};

static void renumbering_deinit(struct renumbering *ids)
{
    free(ids->contexts);
    free(ids->locations);
    free(ids->nodes);
    free(ids->far_ends);
    free(ids->entries);
}

static u32 *add_locations(struct merged_sums *merged, const struct location_table *own)
{
    struct location_table *locations = &merged->sums.locations;
    AUTO_FREE struct adopted_binary *adopted = NEW_ARRAY(struct adopted_binary, own->binaries.count);
    FOR_EACH (number, &own->used_binaries)
        adopted[*number] = builds_adopt(&merged->builds, locations, own->binaries.items[*number]);
    u32 *ids = NEW_ARRAY(u32, own->count);
    for (size_t i = 0; i < own->count; i++) {
        struct location location = own->items[i];
        location.offset += adopted[location.binary].shift;
        /* An address that nothing maps means something else in each process, and there is no end to them. */
        if (location.binary == UNKNOWN_BINARY && !marker_at(location))
            location.offset = 0;
        location.binary = adopted[location.binary].number;
        ids[i] = map_intern(locations, location_scope(location), location.offset, location);
    }
    return ids;
}

static u32 *add_stacks(struct merged_sums *merged, const struct stack_tree *own, const u32 *locations)
{
    u32 *nodes = NEW_ARRAY(u32, own->count);
    for (size_t i = 0; i < own->count; i++) {
        struct stack_node node = own->items[i];
        u32 caller = is_stack_node(node.caller) ? nodes[node.caller] : node.caller;
        nodes[i] =
            stack_tree_intern(&merged->sums.stacks, &merged->stack_index, caller, locations[node.item]);
    }
    return nodes;
}

static u32 add_entry(struct merged_sums *merged, const struct entry *own, const struct renumbering *ids)
{
    struct entry entry = {.event = ids->events[own->event] & INT32_MAX,
                          .spans_gap = own->spans_gap,
                          .context = ids->contexts[own->context],
                          .location = renumber(ids->locations, own->location),
                          .stack = renumber(ids->nodes, own->stack),
                          .far_end = renumber(ids->far_ends, own->far_end)};
    const u32 key[] = {entry.event,    entry.spans_gap, entry.context,
                       entry.location, entry.stack,     entry.far_end};
    u32 id = string_table_intern_bytes(&merged->entry_keys, key, sizeof key);
    if (id == merged->sums.entries.count)
        vector_push(&merged->sums.entries, entry);
    struct entry *sum = &merged->sums.entries.items[id];
    weight_add(&sum->weight, own->weight);
    sum->squares += own->squares;
    return id;
}

static u32 *add_entries(struct merged_sums *merged, const struct entry_list *own,
                        const struct renumbering *ids)
{
    u32 *entries = NEW_ARRAY(u32, own->count);
    for (size_t i = 0; i < own->count; i++) {
        const struct entry *entry = &own->items[i];
        entries[i] = ids->events[entry->event] == NO_ID ? NO_ID : add_entry(merged, entry, ids);
    }
    return entries;
}

static void add_samples(struct sums *sums, const struct timed_sample_list *own, const u32 *entries,
                        u64 first_time)
{
    FOR_EACH (sample, own) {
        u64 time = sample->time - MIN(sample->time, first_time);
        if (entries[sample->entry] != NO_ID)
            vector_push(&sums->samples, (struct timed_sample){time, sample->period, entries[sample->entry]});
    }
}

static void add_set_aside(struct sums *sums, const struct sums *own, const u32 *events)
{
    for (size_t i = 0; i < own->set_aside.count; i++) {
        if (events[i] == NO_ID)
            continue;
        vector_cover(&sums->set_aside, events[i]);
        weight_add(&sums->set_aside.items[events[i]], own->set_aside.items[i]);
    }
}

void merged_sums_add(struct merged_sums *merged, const struct profile *profile, const u32 *events,
                     u64 first_time)
{
    if (!merged->has_profiles) {
        merged->has_profiles = true;
        merged->settings = *profile_settings(profile);
        merged->naming = profile_code(profile)->naming;
        merged->naming.goes_by_name = true;
        sums_init(&merged->sums, &merged->settings.dimensions, 0);
    }
    /* The first recording may have had no stacks, in which to show inlined calls. */
    merged->naming.with_inlines |= profile_code(profile)->naming.with_inlines;

    const struct sums *own = profile_sums(profile);
    SCOPED(renumbering) ids = {.events = events};
    ids.contexts = context_table_merge(&merged->sums.contexts, &own->contexts);
    ids.locations = add_locations(merged, &own->locations);
    ids.nodes = add_stacks(merged, &own->stacks, ids.locations);
    ids.far_ends = sums_merge_far_ends(&merged->sums, own, ids.contexts, ids.locations);
    ids.entries = add_entries(merged, &own->entries, &ids);
    add_samples(&merged->sums, &own->samples, ids.entries, first_time);
    add_set_aside(&merged->sums, own, events);
    if (merged->settings.stacks == STACKS_JUDGED)
        stack_health_add(&merged->sums.judged, profile_stack_health(profile));
}

struct profile *merged_sums_finish(struct merged_sums *merged, const struct stream_events *events,
                                   const struct stream_summary *summary, struct setup_list setups)
{
    drop_indexes(merged);
    SCOPED(symbolizer) symbolizer;
    symbolizer_init(&symbolizer, &merged->sums.locations, merged->naming);
    symbolizer_catch_up(&symbolizer);
    if (merged->settings.stacks == STACKS_KEPT)
        symbolizer_add_cut_frames(&symbolizer);

    struct profile_parts parts = {&merged->settings, events, summary, .setups = setups};
    parts.sums = TAKE(merged->sums);
    parts.code = TAKE(symbolizer.code);
    return profile_assemble(parts);
}
