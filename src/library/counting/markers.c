/* cohort_begin and cohort_end: for the caller's set, and for the command of cohort's that has started the
 * program, if one has. The set comes innermost, so that it does not count what is done for the command. */
#include "library/counting/set.h"

enum listener { LISTENER_UNKNOWN, LISTENER_NONE, LISTENER_STAT, LISTENER_RECORD };

static _Atomic enum listener listener;
static struct channel_memory *channel; /* these two are set before the listener is */
static struct tally_group tallies_of_stat;

static bool is_good_name(const char *name)
{
    return name && *name && strnlen(name, REGION_NAME_LIMIT + 1) <= REGION_NAME_LIMIT;
}

/* Counting */

static __attribute__((noinline, cold)) void begin_new_region(struct tally_group *group, const char *name,
                                                             const char *within)
{
    struct own_tally *own = find_own_tally(group);
    if (!is_good_name(name)) {
        region_pool_add_fault(group->pool, FAULT_BAD_NAME);
    } else if (own && (!own->tally || !own->tally->counters)) {
        region_pool_add_fault(group->pool, own->tally ? FAULT_REFUSED : FAULT_NO_ROOM);
    } else {
        struct tally_region *region = prepare_own_region(group, name, within);
        if (region)
            tally_begin(find_own_tally(group)->tally, region);
    }
}

/* NULL if the thread has no counters. */
static ALWAYS_INLINE struct tally *working_tally(const struct own_tally *own)
{
    return LIKELY(own && own->tally && own->tally->counters) ? own->tally : NULL;
}

static ALWAYS_INLINE void begin_counting(struct tally_group *group, const char *name, const char *within)
{
    struct tally *tally = working_tally(find_own_tally(group));
    struct tally_region *region = LIKELY(tally && name && *name) ? tally_find(tally, name) : NULL;
    if (LIKELY(region))
        tally_begin(tally, region);
    else
        begin_new_region(group, name, within);
}

/* A call whose begin failed has been counted as a fault there. */
static __attribute__((noinline, cold)) void end_unknown_region(struct tally_group *group, const char *name)
{
    struct own_tally *own = find_own_tally(group);
    if (is_good_name(name) && (!own || working_tally(own)) && !group->pool->faults[FAULT_NO_ROOM])
        region_pool_add_fault(group->pool, FAULT_NEVER_BEGUN);
}

static ALWAYS_INLINE void end_counting(struct tally_group *group, const char *name)
{
    struct tally *tally = working_tally(find_own_tally(group));
    struct tally_region *region = LIKELY(tally && name && *name) ? tally_find(tally, name) : NULL;
    if (LIKELY(region))
        tally_end(tally, region);
    else
        end_unknown_region(group, name);
}

/* For cohort stat */

static bool is_wanted(const char *name)
{
    const char *wanted = channel->wanted;
    for (; *wanted && name; wanted += strlen(wanted) + 1)
        if (text_equal(wanted, name))
            return true;
    return !*channel->wanted;
}

/* A region that is not wanted itself counts while one that is, is open. */
static void tell_stat(enum edge edge, const char *name)
{
    const char *whole_run = "";
    struct tally *tally = working_tally(find_own_tally(&tallies_of_stat));
    if (is_wanted(name)) {
        if (edge == AT_START)
            begin_counting(&tallies_of_stat, name, whole_run);
        else
            end_counting(&tallies_of_stat, name);
        return;
    }
    if (!tally || !name || !*name)
        return;
    struct tally_region *whole = tally_find(tally, whole_run);
    struct tally_region *region = tally_find(tally, name);
    if (edge == AT_START && ((whole && whole->depth) || (region && region->depth)))
        begin_counting(&tallies_of_stat, name, NULL);
    else if (edge == AT_END && region && region->depth)
        tally_end(tally, region);
}

/* For cohort record */

struct marking {
    struct trail *trail;
    enum edge edge;
    const char *name;
};

static void mark_trail(void *argument)
{
    struct marking *marking = argument;
    if (marking->edge == AT_START)
        trail_begin(marking->trail, marking->name);
    else
        trail_end(marking->trail, marking->name);
}

/* False if memory ran out. */
static bool marks_trail(struct trail *trail, enum edge edge, const char *name)
{
    is_in_library = true;
    bool is_done = guard_survives(mark_trail, &(struct marking){trail, edge, name});
    is_in_library = false;
    return is_done;
}

static void tell_record(enum edge edge, const char *name)
{
    if (!is_good_name(name)) {
        if (edge == AT_START)
            region_pool_add_fault(&channel->pool, FAULT_BAD_NAME);
        return;
    }
    struct trail *trail = prepare_own_trail(channel);
    if (trail && marks_trail(trail, edge, name))
        return;
    if (trail) {
        own_thread->trail = NULL;
        own_thread->has_lost_trail = true;
    }
    if (edge == AT_START)
        region_pool_add_fault(&channel->pool, FAULT_NO_ROOM);
}

/* Both */

static struct error *find_listener(void *unused)
{
    if (listener != LISTENER_UNKNOWN)
        return NULL;
    channel = channel ? channel : region_channel_join();
    if (!channel) {
        listener = LISTENER_NONE;
    } else if (channel->head.request == CHANNEL_ASKS_TIMES) {
        listener = LISTENER_RECORD;
    } else {
        tallies_of_stat =
            (struct tally_group){.layout = &channel->layout, .pool = &channel->pool, .is_pool_shared = true};
        tally_group_register(&tallies_of_stat);
        listener = LISTENER_STAT;
    }
    return NULL;
}

static __attribute__((noinline)) void tell_listener(enum edge edge, const char *name)
{
    if (is_in_library)
        return;
    if (listener == LISTENER_UNKNOWN)
        cohort_error_free(run_locked(find_listener, NULL));
    if (listener == LISTENER_STAT)
        tell_stat(edge, name);
    else if (listener == LISTENER_RECORD)
        tell_record(edge, name);
}

static ALWAYS_INLINE bool may_have_listener(void)
{
    return UNLIKELY(atomic_load_explicit(&listener, memory_order_relaxed) != LISTENER_NONE);
}

void cohort_begin(struct cohort_set *set, const char *name)
{
    if (may_have_listener())
        tell_listener(AT_START, name);
    if (set && LIKELY(!is_in_library))
        begin_counting(&set->tallies, name, NULL);
}

void cohort_end(struct cohort_set *set, const char *name)
{
    if (set && LIKELY(!is_in_library))
        end_counting(&set->tallies, name);
    if (may_have_listener())
        tell_listener(AT_END, name);
}
