#include "profile/profile.h"

/* The context of a thread's last sample, which is nearly always that of its next. */
struct recent_context {
    u32 thread_version, cpu;
    u32 context;
};

static u32 intern_context(struct profile *profile, const struct thread *thread, u32 cpu)
{
    unsigned details = profile->settings.details;
    struct context context = {
        .comm = details & DETAIL_COMM ? thread->name : NO_ID, .pid = NO_ID, .tid = NO_ID, .cpu = cpu};
    if (details & DETAIL_THREAD) {
        context.pid = thread->process->pid;
        context.tid = thread->tid;
        id_map_set(&profile->last_names, context.pid, context.tid, thread->name);
    }
    return string_table_intern_bytes(&profile->contexts, &context, sizeof context);
}

static inline u32 context_of(struct profile *profile, const struct hit *hit)
{
    const struct thread *thread = hit->thread;
    if (UNLIKELY(thread->slot >= profile->recent.count))
        vector_extend(&profile->recent, thread->slot + 1 - profile->recent.count);
    struct recent_context *recent = &profile->recent.items[thread->slot];
    u32 cpu = profile->settings.details & DETAIL_CPU ? hit->sample->cpu : NO_ID;
    if (UNLIKELY(recent->thread_version != thread->version || recent->cpu != cpu))
        *recent = (struct recent_context){thread->version, cpu, intern_context(profile, thread, cpu)};
    return recent->context;
}

void profile_settle(struct profile *profile)
{
    struct pending_charge *end = profile->pending + profile->pending_count;
    for (struct pending_charge *charge = profile->pending; charge < end; charge++) {
        u32 fresh = (u32)profile->entries.count;
        charge->entry = id_map_intern(&profile->entries.index, charge->site, charge->location.offset, fresh);
        if (UNLIKELY(charge->entry == fresh)) {
            bool has_place = profile->settings.details & DETAIL_PLACE;
            u32 location = has_place ? places_intern(&profile->places, charge->location) : NO_ID;
            vector_push(
                &profile->entries,
                (struct entry){.event = charge->event, .context = charge->context, .location = location});
        }
        __builtin_prefetch(&profile->entries.items[charge->entry]);
    }
    for (const struct pending_charge *charge = profile->pending; charge < end; charge++)
        weight_add(&profile->entries.items[charge->entry].weight, (struct weight){1, charge->period});
    profile->pending_count = 0;
}

static struct error *add_hit(void *self, const struct hit *hit)
{
    struct profile *profile = self;
    u32 context = context_of(profile, hit);
    struct location location = {0};
    if (profile->settings.details & DETAIL_PLACE)
        location = location_at(&profile->replay.tasks, hit->thread, hit->sample->cpu_mode, hit->sample->ip);

    for (const struct charge *charge = hit->charges; charge < hit->charges + hit->charge_count; charge++) {
        if (hit->is_leader_sampled && !charge->period)
            continue;
        u32 site = id_map_intern(&profile->sites, location_scope(location),
                                 (u64)context << 32 | charge->event, (u32)profile->sites.count);
        id_map_prefetch(&profile->entries.index, site, location.offset);
        profile->pending[profile->pending_count++] =
            (struct pending_charge){location, charge->period, charge->event, context, site, NO_ID};
        if (profile->pending_count == PENDING_CHARGES)
            profile_settle(profile);
    }
    return NULL;
}

struct profile *profile_create(const struct schema *schema, struct binary_set *binaries,
                               const struct profile_settings *settings)
{
    struct profile *profile = NEW(struct profile);
    profile->events = &schema->list;
    profile->settings = *settings;
    replay_init(&profile->replay, schema, binaries, (struct listener){.context = profile, .on_hit = add_hit});
    places_init(&profile->places, binaries);
    return profile;
}

void profile_destroy(struct profile *profile)
{
    replay_deinit(&profile->replay);
    places_deinit(&profile->places);
    string_table_deinit(&profile->contexts);
    map_deinit(&profile->entries);
    id_map_deinit(&profile->last_names);
    vector_deinit(&profile->recent);
    id_map_deinit(&profile->sites);
    free(profile);
}

struct error *profile_build(struct binary_set *binaries, const struct profile_settings *settings,
                            struct profile **profile)
{
    AUTO(profile) built = profile_create(&binaries->recording->schema, binaries, settings);
    TRY(replay_recording(&built->replay, binaries->recording));
    profile_settle(built);
    places_load_binaries(&built->places);
    *profile = TAKE(built);
    return NULL;
}

const char *profile_thread_name(const struct profile *profile, u32 pid, u32 tid)
{
    return string_table_text(&profile->replay.tasks.names, id_map_find(&profile->last_names, pid, tid));
}

void profile_explain(struct profile *profile, struct notes *notes)
{
    tally_explain(&profile->replay.tally, notes);
    if (!(profile->settings.details & DETAIL_PLACE))
        return;
    AUTO_FREE u64 *samples = NEW_ARRAY(u64, profile->places.binaries->count);
    FOR_EACH (entry, &profile->entries)
        samples[profile->places.locations.items[entry->location].binary] += entry->weight.samples;
    binary_set_explain(profile->places.binaries, samples, notes);
}
