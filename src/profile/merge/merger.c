#include "profile/merge/merger.h"

#include "base/io/output.h"
#include "profile/merge/builds.h"
#include "profile/merge/setups.h"
#include "replay/marker.h"

struct merger {
    struct profile_settings settings;
    struct naming naming;
    struct setups setups;
    struct builds builds;
    struct sums sums; /* with provisional events */
    struct stack_index stack_index;
    struct string_table entry_keys; /* by entry */
    struct string_table cpu_models;
    VECTOR(u64) recordings_on; /* by CPU model */
    size_t earlier_binaries;   /* how many were borrowed before the last part */
};

struct merger *merger_create(const struct metric_list *metrics)
{
    struct merger *merger = NEW(struct merger);
    merger->setups.metrics = metrics;
    return merger;
}

void merger_destroy(struct merger *merger)
{
    setups_deinit(&merger->setups);
    builds_deinit(&merger->builds);
    sums_deinit(&merger->sums);
    stack_index_deinit(&merger->stack_index);
    string_table_deinit(&merger->entry_keys);
    string_table_deinit(&merger->cpu_models);
    vector_deinit(&merger->recordings_on);
    free(merger);
}

/* What each id of a part is in the merged sums. */
struct renumbering {
    u32 *events; /* or NO_ID */
    u32 *contexts;
    u32 *locations;
    u32 *nodes;
    u32 *far_ends;
    u32 *entries;
};

static void renumbering_deinit(struct renumbering *ids)
{
    free(ids->events);
    free(ids->contexts);
    free(ids->locations);
    free(ids->nodes);
    free(ids->far_ends);
    free(ids->entries);
}

static u32 *add_events(struct merger *merger, struct merged_part part)
{
    SCOPED(plain_events) plain;
    plain_events_init(&plain, part.profile);
    u32 first = setups_add(&merger->setups, part.profile, &plain, part.recordings, part.cpu_model);
    vector_cover(&merger->sums.set_aside, merger->setups.event_count - 1);
    for (size_t i = 0; i < plain.numbers.count; i++) {
        u32 *event = &plain.numbers.items[i];
        if (*event == NO_ID)
            continue;
        *event += first;
        weight_add(&merger->sums.set_aside.items[*event], profile_sums(part.profile)->set_aside.items[i]);
    }
    return TAKE(plain.numbers).items;
}

static u32 *add_locations(struct merger *merger, const struct location_table *own)
{
    struct location_table *merged = &merger->sums.locations;
    AUTO_FREE struct adopted_binary *adopted = NEW_ARRAY(struct adopted_binary, own->binaries.count);
    FOR_EACH (number, &own->used_binaries)
        adopted[*number] = builds_adopt(&merger->builds, merged, own->binaries.items[*number]);
    u32 *ids = NEW_ARRAY(u32, own->count);
    for (size_t i = 0; i < own->count; i++) {
        struct location location = own->items[i];
        location.offset += adopted[location.binary].shift;
        /* An address that nothing maps means something else in each process, and there is no end to them. */
        if (location.binary == UNKNOWN_BINARY && !marker_at(location))
            location.offset = 0;
        location.binary = adopted[location.binary].number;
        ids[i] = map_intern(merged, location_scope(location), location.offset, location);
    }
    return ids;
}

static u32 *add_stacks(struct merger *merger, const struct stack_tree *own, const u32 *locations)
{
    u32 *nodes = NEW_ARRAY(u32, own->count);
    for (size_t i = 0; i < own->count; i++) {
        struct stack_node node = own->items[i];
        u32 caller = is_stack_node(node.caller) ? nodes[node.caller] : node.caller;
        nodes[i] =
            stack_tree_intern(&merger->sums.stacks, &merger->stack_index, caller, locations[node.item]);
    }
    return nodes;
}

static u32 add_entry(struct merger *merger, const struct entry *own, const struct renumbering *ids)
{
    struct entry entry = {.event = ids->events[own->event] & INT32_MAX,
                          .spans_gap = own->spans_gap,
                          .context = ids->contexts[own->context],
                          .location = renumber(ids->locations, own->location),
                          .stack = renumber(ids->nodes, own->stack),
                          .far_end = renumber(ids->far_ends, own->far_end)};
    const u32 key[] = {entry.event,    entry.spans_gap, entry.context,
                       entry.location, entry.stack,     entry.far_end};
    u32 id = string_table_intern_bytes(&merger->entry_keys, key, sizeof key);
    if (id == merger->sums.entries.count)
        vector_push(&merger->sums.entries, entry);
    struct entry *sum = &merger->sums.entries.items[id];
    weight_add(&sum->weight, own->weight);
    sum->squares += own->squares;
    return id;
}

static void add_entries(struct merger *merger, struct merged_part part, struct renumbering *ids)
{
    const struct sums *own = profile_sums(part.profile);
    ids->entries = NEW_ARRAY(u32, own->entries.count);
    for (size_t i = 0; i < own->entries.count; i++) {
        const struct entry *entry = &own->entries.items[i];
        ids->entries[i] = ids->events[entry->event] == NO_ID ? NO_ID : add_entry(merger, entry, ids);
    }
    FOR_EACH (sample, &own->samples) {
        u64 time = sample->time - MIN(sample->time, part.first_time);
        if (ids->entries[sample->entry] != NO_ID)
            vector_push(&merger->sums.samples,
                        (struct timed_sample){time, sample->period, ids->entries[sample->entry]});
    }
    if (merger->settings.stacks == STACKS_JUDGED)
        stack_health_add(&merger->sums.judged, profile_stack_health(part.profile));
}

bool merger_add(struct merger *merger, struct merged_part part)
{
    if (!merger->setups.batches.count) {
        merger->settings = *profile_settings(part.profile);
        merger->naming = profile_code(part.profile)->naming;
        sums_init(&merger->sums, &merger->settings.dimensions, 0);
    }
    /* The first recording may have had no stacks, in which to show inlined calls. */
    merger->naming.with_inlines |= profile_code(part.profile)->naming.with_inlines;
    u32 model = string_table_intern(&merger->cpu_models, part.cpu_model);
    vector_cover(&merger->recordings_on, model);
    merger->recordings_on.items[model] += part.recordings;

    const struct sums *own = profile_sums(part.profile);
    merger->earlier_binaries = merger->sums.locations.used_binaries.count;
    SCOPED(renumbering) ids = {0};
    ids.events = add_events(merger, part);
    ids.contexts = context_table_merge(&merger->sums.contexts, &own->contexts);
    ids.locations = add_locations(merger, &own->locations);
    ids.nodes = add_stacks(merger, &own->stacks, ids.locations);
    ids.far_ends = sums_merge_far_ends(&merger->sums, own, ids.contexts, ids.locations);
    add_entries(merger, part, &ids);
    return merger->sums.locations.used_binaries.count > merger->earlier_binaries;
}

bool merger_borrows(const struct merger *merger, const struct binary *binary)
{
    const struct location_table *locations = &merger->sums.locations;
    for (size_t i = merger->earlier_binaries; i < locations->used_binaries.count; i++)
        if (locations->binaries.items[locations->used_binaries.items[i]] == binary)
            return true;
    return false;
}

static void settle_events(struct sums *sums, const struct merged_events *merged)
{
    FOR_EACH (entry, &sums->entries) {
        struct final_event final = merged->finals[entry->event];
        entry->event = final.number & INT32_MAX;
        entry->spans_gap |= !final.is_in_ratios;
    }
    size_t provisional_count = sums->set_aside.count;
    AUTO_FREE struct weight *provisional = TAKE(sums->set_aside).items;
    vector_extend(&sums->set_aside, merged->events.list.events.count);
    for (size_t i = 0; i < provisional_count; i++)
        weight_add(&sums->set_aside.items[merged->finals[i].number], provisional[i]);
}

static bool tells_cpu_models_apart(const struct dimension_list *dimensions)
{
    for (size_t i = 0; i < dimensions->count; i++)
        if (dimensions->items[i]->label && text_equal(dimensions->items[i]->label, LABEL_CPU_MODEL))
            return true;
    return false;
}

static void explain_cpu_models(const struct merger *merger, struct notes *notes)
{
    enum { MOST_LISTED = 4 };
    size_t count = merger->cpu_models.count;
    if (count < 2 || tells_cpu_models_apart(&merger->settings.dimensions))
        return;
    SCOPED(output) models = {0};
    for (u32 i = 0; i < MIN(count, MOST_LISTED); i++) {
        const char *model = string_table_text(&merger->cpu_models, i);
        output_format(&models, "%s%s on %s", i ? "; " : "", group_digits(merger->recordings_on.items[i]).text,
                      *model ? model : "a CPU that is not named");
    }
    notes_add(
        notes, NOTE_SEVERAL_CPU_MODELS,
        "The recordings are from %zu CPU models, on which the same code has different timings and ratios: "
        "%s%s. The sort key cpu_model keeps them apart, and --label cpu_model=MODEL chooses one.",
        count, output_peek(&models), count > MOST_LISTED ? "; and more" : "");
}

struct profile *merger_finish(struct merger *merger, struct notes *notes)
{
    SCOPED(merged_events) merged;
    merged_events_init(&merged, &merger->setups, notes);
    explain_cpu_models(merger, notes);
    stack_index_deinit(&merger->stack_index);
    string_table_deinit(&merger->entry_keys);
    settle_events(&merger->sums, &merged);
    struct profile_parts parts = {&merger->settings, &merged.events, &merged.summary,
                                  .setups = merged.setups};
    parts.sums = TAKE(merger->sums);
    return profile_assemble_merged(parts, merger->naming);
}
