#include "profile/intake.h"

enum { RECENT_SITES = 8 };

/* The context of a thread's last sample, which is nearly always that of its next. */
struct recent_context {
    u32 thread_version, cpu, slot;
    u32 context;
    u32 process_version, kernel_version;
    struct recent_site {
        struct mapping mapping;
        u64 kind; /* the event and the mode, plus one */
        u32 site;
    } sites[RECENT_SITES];
};

struct site {
    struct entry entry;       /* as its entries start out */
    struct location location; /* but for the offset */
};

static u32 intern_context(struct profile *profile, const struct thread *thread, struct context context)
{
    unsigned details = profile->settings.details;
    context.comm = details & DETAIL_COMM ? thread->name : NO_ID;
    context.pid = details & DETAIL_THREAD ? thread->process->pid : NO_ID;
    context.tid = details & DETAIL_THREAD ? thread->tid : NO_ID;
    if (details & DETAIL_THREAD)
        id_map_set(&profile->last_names, context.pid, context.tid, thread->name);
    return string_table_intern_bytes(&profile->contexts, &context, sizeof context);
}

static ALWAYS_INLINE u32 context_of(struct profile *profile, const struct hit *hit)
{
    const struct profile_settings *settings = &profile->settings;
    const struct thread *thread = hit->thread;
    if (UNLIKELY(thread->slot >= profile->recent.count))
        vector_extend(&profile->recent, thread->slot + 1 - profile->recent.count);
    struct recent_context *recent = &profile->recent.items[thread->slot];
    u32 cpu = settings->details & DETAIL_CPU ? hit->sample->cpu : NO_ID, slot = NO_ID;
    if (UNLIKELY(settings->details & DETAIL_TIME))
        slot = (u32)MIN((hit->sample->time - MIN(hit->sample->time, settings->start_time)) /
                            settings->time_quantum,
                        NO_ID - 1);
    if (UNLIKELY(recent->thread_version != thread->version || recent->cpu != cpu || recent->slot != slot))
        *recent = (struct recent_context){
            thread->version, cpu, slot,
            .context =
                intern_context(profile, thread, (struct context){.cpu = cpu, .slot = slot, .branch = NO_ID})};
    return recent->context;
}

static inline struct location pending_location(const struct profile *profile,
                                               const struct pending_charge *charge)
{
    struct location location = profile->sites.items[charge->site].location;
    location.offset = charge->key;
    return location;
}

static void place_entry(struct profile *profile, const struct pending_charge *charge)
{
    struct entry *entry = &profile->entries.items[charge->entry];
    if (profile->settings.details & DETAIL_STACK) {
        entry->stack = stack_tree_add(&profile->stacks, &profile->places, &charge->stack);
        entry->location = profile->stacks.nodes.items[entry->stack].location;
    } else if (profile->settings.details & DETAIL_PLACE) {
        entry->location = places_intern(&profile->places, pending_location(profile, charge));
    }
}

void profile_flush(struct profile *profile)
{
    struct pending_charge *end = profile->pending + profile->pending_count;
    for (struct pending_charge *charge = profile->pending; charge < end; charge++) {
        u32 fresh = (u32)profile->entries.count;
        charge->entry = id_map_intern(&profile->entry_index, charge->site, charge->key, fresh);
        if (LIKELY(charge->entry != fresh)) {
            __builtin_prefetch(&profile->entries.items[charge->entry]);
            continue;
        }
        vector_push(&profile->entries, profile->sites.items[charge->site].entry);
        if (profile->settings.details & DETAIL_STACK)
            stack_tree_prefetch(&profile->stacks, &profile->places, &charge->stack);
        else
            id_map_prefetch(&profile->places.locations.index,
                            location_scope(pending_location(profile, charge)), charge->key);
    }
    for (const struct pending_charge *charge = profile->pending; charge < end; charge++) {
        struct entry *entry = &profile->entries.items[charge->entry];
        if (UNLIKELY(entry->location == NO_ID))
            place_entry(profile, charge);
        weight_add(&entry->weight, (struct weight){1, charge->period});
        entry->squares += (double)charge->period * (double)charge->period;
    }
    if (profile->settings.details & DETAIL_MOMENTS)
        for (const struct pending_charge *charge = profile->pending; charge < end; charge++)
            vector_push(&profile->moments, (struct moment){charge->time, charge->period, charge->entry});
    profile->pending_count = 0;
}

/* Where a charge goes. With stacks, `location.offset` is the hash of the stack and the rest of it is zero. */
struct destination {
    struct location location;
    u32 context, other;
    bool spans_gap;
    struct noted_stack stack;
    u64 time;
};

static ALWAYS_INLINE u32 intern_site(struct profile *profile, u32 scope, u64 key,
                                     const struct destination *to, u32 event)
{
    u32 site = id_map_intern(&profile->sites.index, scope, key, (u32)profile->sites.count);
    if (UNLIKELY(site == profile->sites.count))
        vector_push(&profile->sites, (struct site){{.event = event & INT32_MAX,
                                                    .spans_gap = to->spans_gap,
                                                    .context = to->context,
                                                    .location = NO_ID,
                                                    .stack = NO_ID,
                                                    .other = to->other},
                                                   to->location});
    return site;
}

static ALWAYS_INLINE void add_to_site(struct profile *profile, u32 site, u64 key, u64 period)
{
    id_map_prefetch(&profile->entry_index, site, key);
    struct pending_charge *pending = &profile->pending[profile->pending_count++];
    pending->key = key;
    pending->period = period;
    pending->site = site;
    if (UNLIKELY(profile->pending_count == PENDING_CHARGES))
        profile_flush(profile);
}

static u32 site_of(struct profile *profile, const struct destination *to, u32 event)
{
    u32 site = intern_site(
        profile, location_scope(to->location),
        (u64)to->context << 32 | event << 2 | (u32)(to->other != NO_ID) << 1 | to->spans_gap, to, event);
    return UNLIKELY(to->other != NO_ID) ? intern_site(profile, NO_ID, (u64)site << 32 | to->other, to, event)
                                        : site;
}

static ALWAYS_INLINE void add_charge(struct profile *profile, const struct destination *to,
                                     struct charge charge)
{
    u32 site = site_of(profile, to, charge.event);
    if (profile->settings.details & DETAIL_STACK) {
        profile->pending[profile->pending_count].stack = to->stack;
        profile->pending[profile->pending_count].time = to->time;
    }
    add_to_site(profile, site, to->location.offset, charge.period);
}

static u32 intern_other(struct profile *profile, u32 context, struct location location)
{
    struct other_end other = {context, profile->settings.details & DETAIL_PLACE
                                           ? places_intern(&profile->places, location)
                                           : NO_ID};
    u32 id = id_map_intern(&profile->others.index, other.context, other.location, (u32)profile->others.count);
    if (id == profile->others.count)
        vector_push(&profile->others, other);
    return id;
}

/* A branch does not say which side of the kernel's border its ends lie on. */
static struct location branch_end(const struct profile *profile, const struct hit *hit, u64 address)
{
    struct location user = location_at(&profile->replay.tasks, hit->thread, PERF_RECORD_MISC_USER, address);
    struct location kernel =
        location_at(&profile->replay.tasks, hit->thread, PERF_RECORD_MISC_KERNEL, address);
    return user.binary == UNKNOWN_BINARY && kernel.binary != UNKNOWN_BINARY && address ? kernel : user;
}

static void add_branches(struct profile *profile, const struct hit *hit, u32 context)
{
    struct words branches = hit->sample->tail.branches;
    for (size_t i = 0; i < branches.count / BRANCH_WORDS; i++) {
        struct branch branch = branch_at(branches, i);
        struct context own = *profile_context(profile, context);
        own.branch = branch.cycles << 8 | (u8)branch.prediction;
        struct destination to = {
            branch_end(profile, hit, branch.from), intern_context(profile, hit->thread, own),
            intern_other(profile, context, branch_end(profile, hit, branch.to)), .spans_gap = false};
        add_charge(profile, &to, (struct charge){hit->event, 1});
    }
}

/* The first interval of a counter began nowhere that we know of. */
static u32 interval_start(struct profile *profile, const struct hit *hit, const struct destination *to)
{
    u32 start = id_map_find(&profile->last_ends, hit->event, hit->sample->id);
    id_map_set(&profile->last_ends, hit->event, hit->sample->id,
               intern_other(
                   profile, to->context,
                   location_at(&profile->replay.tasks, hit->thread, hit->sample->cpu_mode, hit->sample->ip)));
    return start;
}

static bool is_admitted(struct profile *profile, const struct hit *hit)
{
    enum admission admission = filter_admit(&profile->filter, &profile->places, &profile->replay.tasks, hit);
    for (size_t i = 0; i < hit->charge_count && admission == SET_ASIDE; i++) {
        struct charge charge = hit->charges[i];
        struct weight weight = {charge.period || !hit->is_leader_sampled, charge.period};
        weight_add(&profile->set_aside[charge.event], weight);
        if (profile->on_cpu_event != NO_ID &&
            (charge.event == profile->on_cpu_event || charge.event == profile->replay.off_cpu_event))
            weight_add(&profile->set_aside[profile->events.events.count - 1], weight);
    }
    return admission == ADMITTED;
}

static void count_stack(struct profile *profile, const struct hit *hit)
{
    if (sample_has_stack(hit->sample))
        stack_census_add_hit(&profile->census, &profile->stack, &profile->replay.tasks, hit);
}

static void take_stack(struct profile *profile, const struct hit *hit, struct destination *to)
{
    /* The notes on stacks are cleared only here, between two samples, when no charge needs them. */
    enum { MOST_NOTED = 512 };
    bool counts = !hit->is_leader_sampled;
    for (size_t i = 0; i < hit->charge_count; i++)
        counts |= hit->charges[i].period != 0;
    if (!counts)
        return;
    stack_read(&profile->stack, &profile->replay.tasks, hit);
    if (profile->stacks.noted.count > MOST_NOTED) {
        profile_flush(profile);
        profile->stacks.noted.count = 0;
    }
    to->stack = stack_tree_note(&profile->stacks, &profile->replay.tasks, hit, &profile->stack);
    to->location.offset = to->stack.hash;
    to->time = hit->sample->time;
}

static struct error *add_hit(void *self, const struct hit *hit)
{
    struct profile *profile = self;
    unsigned details = profile->settings.details;
    struct destination to = {
        .context = context_of(profile, hit), .other = NO_ID, .spans_gap = hit->spans_gap};
    if (UNLIKELY(hit->is_leader_sampled) && (details & DETAIL_METRICS))
        to.other = interval_start(profile, hit, &to);
    if (UNLIKELY(profile->filter.request) && !is_admitted(profile, hit))
        return NULL;
    if (UNLIKELY(details & DETAIL_BRANCH)) {
        add_branches(profile, hit, to.context);
        return NULL;
    }
    if (details & DETAIL_STACK)
        take_stack(profile, hit, &to);
    else if (details & DETAIL_STACK_ENDS)
        count_stack(profile, hit);
    if ((details & (DETAIL_STACK | DETAIL_PLACE)) == DETAIL_PLACE)
        to.location =
            location_at(&profile->replay.tasks, hit->thread, hit->sample->cpu_mode, hit->sample->ip);

    for (size_t i = 0; i < hit->charge_count; i++) {
        const struct charge *charge = &hit->charges[i];
        if (hit->is_leader_sampled && !charge->period)
            continue;
        add_charge(profile, &to, *charge);
        if (UNLIKELY(profile->on_cpu_event != NO_ID) &&
            (charge->event == profile->on_cpu_event || charge->event == profile->replay.off_cpu_event))
            add_charge(profile, &to, (struct charge){(u32)profile->events.events.count - 1, charge->period});
    }
    return NULL;
}

/* The kernel, libraries and the program itself lie far apart, so the top of an address mostly tells them. */
static inline size_t recent_site_index(const struct hit *hit)
{
    u64 ip = hit->sample->ip;
    return (hit->event * 4 + (ip >> 63) * 2 + (ip >> 45 & 1)) % RECENT_SITES;
}

static __attribute__((noinline)) struct error *add_hit_and_remember(struct profile *profile,
                                                                    const struct hit *hit, u64 kind)
{
    const struct tasks *tasks = &profile->replay.tasks;
    const struct mapping *mapping =
        tasks_find_mapping(tasks, hit->thread, hit->sample->cpu_mode, hit->sample->ip);
    if (!mapping || hit->spans_gap || hit->thread->process->jit_space.count)
        return add_hit(profile, hit);
    struct destination to = {
        {mapping_offset_of(mapping, hit->sample->ip), mapping->binary, hit->sample->cpu_mode},
        context_of(profile, hit),
        .other = NO_ID};
    struct recent_context *recent = &profile->recent.items[hit->thread->slot];
    if (recent->process_version != hit->thread->process->version ||
        recent->kernel_version != tasks->kernel_version)
        memset(recent->sites, 0, sizeof recent->sites);
    recent->process_version = hit->thread->process->version;
    recent->kernel_version = tasks->kernel_version;
    u32 site = site_of(profile, &to, hit->event);
    recent->sites[recent_site_index(hit)] = (struct recent_site){*mapping, kind, site};
    add_to_site(profile, site, to.location.offset, hit->sample->period);
    if (profile->settings.details & DETAIL_STACK_ENDS)
        count_stack(profile, hit);
    return NULL;
}

/* Does what add_hit does, for the commonest settings: most samples fall in a mapping that their thread has
 * just been in. */
static struct error *add_plain_hit(void *self, const struct hit *hit)
{
    struct profile *profile = self;
    const struct thread *thread = hit->thread;
    const struct sample *sample = hit->sample;
    u64 kind = ((u64)hit->event << 32 | sample->cpu_mode) + 1;
    if (UNLIKELY(thread->slot >= profile->recent.count))
        return add_hit_and_remember(profile, hit, kind);
    const struct recent_context *recent = &profile->recent.items[thread->slot];
    const struct recent_site *known = &recent->sites[recent_site_index(hit)];
    if (known->kind != kind || !mapping_holds(&known->mapping, sample->ip) || hit->spans_gap ||
        recent->thread_version != thread->version || recent->process_version != thread->process->version ||
        recent->kernel_version != profile->replay.tasks.kernel_version)
        return add_hit_and_remember(profile, hit, kind);
    add_to_site(profile, known->site, mapping_offset_of(&known->mapping, sample->ip), sample->period);
    if (profile->settings.details & DETAIL_STACK_ENDS)
        count_stack(profile, hit);
    return NULL;
}

/* As in perf, a thread is listed under its last name, even if it has no samples under that one. */
static struct error *follow_name(void *self, const struct record *record)
{
    struct profile *profile = self;
    if (record->type != PERF_RECORD_COMM)
        return NULL;
    struct comm_record comm;
    TRY(record_decode_comm(record, &comm));
    const struct thread *thread = tasks_thread(&profile->replay.tasks, comm.pid, comm.tid);
    if (thread->slot < profile->recent.count &&
        profile->recent.items[thread->slot].thread_version >= thread->first_version)
        id_map_set(&profile->last_names, thread->process->pid, thread->tid, thread->name);
    return NULL;
}

static bool is_plain(const struct profile *profile)
{
    unsigned telling =
        profile->settings.details & (DETAIL_CPU | DETAIL_TIME | DETAIL_PLACE | DETAIL_STACK | DETAIL_BRANCH);
    return telling == DETAIL_PLACE && !profile->filter.request && profile->on_cpu_event == NO_ID &&
           !(schema_sample_fields(profile->replay.schema) & PERF_SAMPLE_READ);
}

struct listener intake_listener(struct profile *profile)
{
    return (struct listener){.context = profile,
                             .on_hit = is_plain(profile) ? add_plain_hit : add_hit,
                             .on_record = profile->settings.details & DETAIL_THREAD ? follow_name : NULL};
}

void intake_deinit(struct profile *profile)
{
    vector_deinit(&profile->recent);
    map_deinit(&profile->sites);
    id_map_deinit(&profile->last_ends);
}
