/* A large recording is cut in two by time, and each part has a thread. Where the cut lies depends on the
 * recording alone, so the result does not depend on whether the two really run at once. */
#include "profile/build.h"

#include "base/parallel.h"

enum { PARTS = 2 };

struct part {
    struct profile *profile;
    struct time_window window;
    struct watcher watcher;
    struct error *error;
};

/* Differences, and samples that wait for a later record, reach over a cut. */
static u64 find_cut(const struct recording *recording, const struct profile *profile)
{
    bool can_be_cut = !(profile->settings.details & DETAIL_BRANCH) &&
                      !(schema_sample_fields(&recording->schema) & PERF_SAMPLE_READ) &&
                      profile->replay.off_cpu_event == NO_ID && !recording->has_deferred_chains;
    return can_be_cut && parallel_is_worth_cutting(recording->record_bytes)
               ? time_index_middle(&recording->index)
               : 0;
}

static void replay_part(void *parts, size_t index)
{
    struct part *part = (struct part *)parts + index;
    struct replay *replay = &part->profile->replay;
    replay->window = part->window;
    part->error = replay_recording(replay, replay->tasks.binaries->recording, part->watcher);
    profile_flush(part->profile);
    stack_census_health(&part->profile->census, replay->tasks.binaries);
}

static u32 same_name(struct profile *profile, const struct profile *earlier, u32 name)
{
    return name == NO_ID ? NO_ID
                         : string_table_intern(&profile->replay.tasks.names,
                                               string_table_text(&earlier->replay.tasks.names, name));
}

/* The later part has gone through every record that is no sample, so its tasks and its losses are those of
 * the whole. An entry or a stack that both have stays twice, which no sum can tell. */
static void take_in(struct profile *profile, struct profile *earlier)
{
    SCOPED(id_list) contexts = {0};
    for (u32 i = 0; i < earlier->contexts.count; i++) {
        struct context context = *profile_context(earlier, i);
        context.comm = same_name(profile, earlier, context.comm);
        vector_push(&contexts, string_table_intern_bytes(&profile->contexts, &context, sizeof context));
        u32 last_name = id_map_find(&earlier->last_names, context.pid, context.tid);
        if (last_name != NO_ID)
            id_map_intern(&profile->last_names, context.pid, context.tid,
                          same_name(profile, earlier, last_name));
    }
    AUTO_FREE u32 *locations = places_intern_all(&profile->places, &earlier->places);
    FOR_EACH (moment, &earlier->moments)
        vector_push(&profile->moments, (struct moment){moment->time, moment->period,
                                                       moment->entry + (u32)profile->entries.count});
    u32 first_node = stack_tree_take_in(&profile->stacks, &earlier->stacks, locations);
    FOR_EACH (entry, &earlier->entries) {
        ASSUME(contexts.items);
        entry->context = contexts.items[entry->context];
        entry->location = entry->location == NO_ID ? NO_ID : locations[entry->location];
        entry->stack += entry->stack == NO_ID ? 0 : first_node;
        vector_push(&profile->entries, *entry);
    }
    for (size_t i = 0; i < profile->events.events.count; i++)
        weight_add(&profile->set_aside[i], earlier->set_aside[i]);
    stack_health_add(&profile->census.judged, earlier->census.judged);
    profile->replay.tally.samples += earlier->replay.tally.samples;
    profile->replay.tally.strays += earlier->replay.tally.strays;
}

struct error *profile_build(struct binary_set *binaries, const struct profile_settings *settings,
                            struct watcher watcher, struct profile **profile)
{
    const struct recording *recording = binaries->recording;
    AUTO(profile) later = profile_create(&recording->schema, binaries, settings);
    u64 cut = find_cut(recording, later);
    AUTO(profile) earlier = cut ? profile_create(&recording->schema, binaries, settings) : NULL;
    struct part parts[PARTS] = {{later, {.start = cut}, watcher, NULL},
                                {earlier, {.end = cut}, .error = NULL}};
    parallel_for(cut ? PARTS : 1, replay_part, parts);
    AUTO(error) later_error = parts[0].error;
    TRY(parts[1].error ? parts[1].error : TAKE(later_error));
    profile_stop_adding(later);
    if (earlier) {
        profile_stop_adding(earlier);
        take_in(later, earlier);
        profile_destroy(TAKE(earlier));
    }
    profile_settle(later);
    *profile = TAKE(later);
    return NULL;
}
