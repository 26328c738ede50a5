#include "profile/profile.h"

#include "profile/intake.h"

static void copy_events(struct profile *profile, const struct event_list *events)
{
    profile->on_cpu_event = NO_ID;
    for (u32 group = 0; group < events->groups.count; group++)
        event_list_copy_group(&profile->events, events, group);
    for (u32 i = (u32)events->events.count; i-- && profile->replay.off_cpu_event != NO_ID;)
        if (event_is_clock(&events->events.items[i].attr))
            profile->on_cpu_event = i;
    if (profile->on_cpu_event != NO_ID)
        event_list_add_leader(&profile->events, (struct event){.name = text_copy("total-time"),
                                                               .attr.type = EVENT_TYPE_TOOL,
                                                               .is_off_cpu = true});
    FOR_EACH (event, &profile->events.events) {
        if (event_counts_time(event)) {
            text_replace(&event->unit, "msec");
            event->scale = 1.0 / NS_PER_MS;
        }
    }
}

struct profile *profile_create(const struct schema *schema, struct binary_set *binaries,
                               const struct profile_settings *settings)
{
    struct profile *profile = NEW(struct profile);
    profile->settings = *settings;
    unsigned *details = &profile->settings.details;
    *details |= *details & (DETAIL_STACK | DETAIL_LINE | DETAIL_BRANCH) ? DETAIL_PLACE : 0;
    profile->filter.request = settings->filter;
    profile->stack.limit = settings->max_stack;
    replay_init(&profile->replay, schema, binaries, (struct listener){0});
    profile->replay.only_adds_up = true;
    bool has_stacks = (*details & DETAIL_STACK) &&
                      (schema_sample_fields(schema) & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER));
    places_init(&profile->places, binaries, has_stacks && binaries->settings.inlines, *details & DETAIL_LINE);
    copy_events(profile, &schema->list);
    profile->replay.listener = intake_listener(profile);
    profile->set_aside = NEW_ARRAY(struct weight, profile->events.events.count);
    return profile;
}

void profile_destroy(struct profile *profile)
{
    event_list_deinit(&profile->events);
    replay_deinit(&profile->replay);
    places_deinit(&profile->places);
    stack_tree_deinit(&profile->stacks);
    stack_deinit(&profile->stack);
    stack_census_deinit(&profile->census);
    string_table_deinit(&profile->contexts);
    vector_deinit(&profile->entries);
    id_map_deinit(&profile->entry_index);
    map_deinit(&profile->others);
    vector_deinit(&profile->moments);
    free(profile->set_aside);
    id_map_deinit(&profile->last_names);
    filter_deinit(&profile->filter);
    intake_deinit(profile);
    free(profile);
}

void profile_settle(struct profile *profile)
{
    profile_flush(profile);
    places_load_binaries(&profile->places);
}

void profile_stop_adding(struct profile *profile)
{
    id_map_deinit(&profile->entry_index);
    id_map_deinit(&profile->stacks.nodes.index);
}

u32 profile_first_event(const struct profile *profile)
{
    u32 first = NO_ID;
    FOR_EACH (entry, &profile->entries)
        first = entry->weight.samples ? MIN(first, (u32)entry->event) : first;
    return first == NO_ID ? 0 : first;
}

const char *profile_thread_name(const struct profile *profile, u32 pid, u32 tid)
{
    return string_table_text(&profile->replay.tasks.names, id_map_find(&profile->last_names, pid, tid));
}

struct evidence profile_evidence(const struct profile *profile, const struct id_list *among)
{
    return (struct evidence){.events = &profile->events, .counts = profile->replay.counts, .among = among};
}

struct stack_health profile_stack_health(struct profile *profile)
{
    struct stack_health health = stack_census_health(&profile->census, profile->places.binaries);
    AUTO_FREE u8 *ends = stack_tree_judge(&profile->stacks, &profile->places);
    for (size_t i = 0; profile->stacks.nodes.count && i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        const struct perf_event_attr *attr = &profile->events.events.items[entry->event].attr;
        if (attr->sample_period && (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) &&
            profile->places.locations.items[entry->location].mode != CPU_MODE_OFF_CPU)
            health.samples[ends[entry->stack]] += entry->weight.samples;
    }
    return health;
}

void profile_explain(struct profile *profile, struct notes *notes)
{
    tally_explain(&profile->replay.tally, notes);
    replay_explain_rotation(&profile->replay, notes);
    replay_explain_dropped(&profile->replay, notes);
    struct stack_health health = profile_stack_health(profile);
    stack_health_explain(&health, notes);
    if (!(profile->settings.details & DETAIL_PLACE))
        return;
    AUTO_FREE u64 *samples = NEW_ARRAY(u64, profile->places.binaries->count);
    FOR_EACH (entry, &profile->entries) {
        const struct location *location = &profile->places.locations.items[entry->location];
        if (location->mode == CPU_MODE_OFF_CPU)
            notes_add(notes, "[off CPU] is time with no stack: the wait began before the measuring did, its "
                             "sample was lost, or the recorder was not allowed to sample the kernel (as "
                             "root, or with kernel.perf_event_paranoid=1, it is).");
        else if (entry->event < schema_event_count(profile->replay.schema))
            samples[location->binary] += entry->weight.samples;
    }
    binary_set_explain(profile->places.binaries, samples, notes);
}
