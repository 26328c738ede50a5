#include "library/counting/threads.h"

#include "events/tables/vendor.h"
#include "host/pmus.h"

#include <pthread.h>

_Thread_local struct thread_state *own_thread __attribute__((tls_model("initial-exec")));

_Thread_local bool is_in_library __attribute__((tls_model("initial-exec")));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    bool has_key;
    bool watches_forks;
    pthread_key_t key;
    u64 last_serial;
    VECTOR(struct tally_group *) groups;
    VECTOR(struct trail *) spare_trails;
} shared;

static void take_lock(void)
{
    is_in_library = true;
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
    is_in_library = false;
}

static struct tally_group *find_group(u64 serial)
{
    FOR_EACH (group, &shared.groups)
        if ((*group)->serial == serial)
            return *group;
    return NULL;
}

/* The end of a thread */

static void keep_trail(void *trail)
{
    vector_push(&shared.spare_trails, trail);
}

/* A group has room for all of its tallies among the spare ones. */
static void end_thread(void *state)
{
    struct thread_state *thread = state;
    own_thread = NULL;
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    take_lock();
    FOR_EACH (own, &thread->tallies) {
        struct tally_group *group = find_group(own->serial);
        if (!group || !own->tally)
            continue;
        tally_leave_thread(own->tally);
        group->spare.items[group->spare.count++] = own->tally;
    }
    if (thread->trail) {
        trail_leave_thread(thread->trail);
        guard_survives(keep_trail, thread->trail);
    }
    vector_deinit(&thread->tallies);
    free(thread);
    release_lock();
    pthread_setcancelstate(cancellation, NULL);
}

/* The static library may be part of a plugin, which is unloaded before the threads that it ran on end. */
__attribute__((destructor)) static void stop_watching_threads(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    if (TAKE(shared.has_key))
        pthread_key_delete(shared.key);
    pthread_mutex_unlock(&lock);
}

/* Forking */

static void drop_tallies(struct tally_group *group)
{
    FOR_EACH (tally, &group->all) {
        tally_deinit(*tally);
        free(*tally);
    }
    vector_deinit(&group->all);
    vector_deinit(&group->spare);
}

/* The counters count the parent's threads, so the child starts anew. */
static void after_fork_in_child(void)
{
    FOR_EACH (each, &shared.groups) {
        struct tally_group *group = *each;
        FOR_EACH (tally, &group->all)
            if ((*tally)->counters)
                own_counters_destroy_in_child(TAKE((*tally)->counters));
        drop_tallies(group);
        if (!group->is_pool_shared)
            region_pool_clear(group->pool);
    }
    if (own_thread)
        own_thread->tallies.count = 0;
    if (own_thread && own_thread->trail)
        trail_take_thread(own_thread->trail);
    release_lock();
}

/* The lock */

static void watch_forks(void)
{
    is_in_library = true;
    shared.watches_forks = pthread_atfork(take_lock, release_lock, after_fork_in_child) == 0;
    is_in_library = false;
}

struct cohort_error *run_locked(struct error *(*work)(void *argument), void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (!shared.watches_forks)
        return public_error_of_memory();
    take_lock();
    struct cohort_error *error = guard_run(work, argument);
    if (public_error_is_of_memory(error)) {
        pmu_snapshot_abandon();
        vendor_abandon();
    }
    release_lock();
    return error;
}

void tally_group_register(struct tally_group *group)
{
    vector_push(&shared.groups, group);
    group->serial = ++shared.last_serial;
}

void tally_group_deinit(struct tally_group *group)
{
    FOR_EACH (each, &shared.groups)
        if (*each == group)
            *each = shared.groups.items[--shared.groups.count];
    drop_tallies(group);
}

/* A thread's first steps */

static struct thread_state *need_thread_state(void)
{
    if (own_thread)
        return own_thread;
    shared.has_key = shared.has_key || pthread_key_create(&shared.key, end_thread) == 0;
    struct thread_state *thread = NEW(struct thread_state);
    if (!shared.has_key || pthread_setspecific(shared.key, thread) != 0) {
        free(thread);
        memory_exhausted();
    }
    own_thread = thread;
    return thread;
}

static void forget_freed_groups(struct thread_state *thread)
{
    for (size_t i = thread->tallies.count; i--;)
        if (!find_group(thread->tallies.items[i].serial))
            thread->tallies.items[i] = thread->tallies.items[--thread->tallies.count];
}

static struct tally *take_spare_tally(struct tally_group *group)
{
    if (group->spare.count)
        return group->spare.items[--group->spare.count];
    vector_reserve(&group->spare, group->all.count + 1);
    vector_reserve(&group->all, group->all.count + 1);
    struct tally *tally = *vector_push(&group->all, NEW(struct tally));
    *tally = (struct tally){.layout = group->layout, .pool = group->pool};
    return tally;
}

struct preparation {
    struct tally_group *group;
    const char *name;
    const char *within;
    struct tally_region *region;
};

static struct tally_region *find_or_add(struct tally *tally, const char *name)
{
    struct tally_region *region = tally_find(tally, name);
    return region ? region : tally_add(tally, name);
}

static void add_region(struct preparation *preparation, struct tally *tally)
{
    struct tally_region *within = preparation->within ? find_or_add(tally, preparation->within) : NULL;
    if (within || !preparation->within)
        preparation->region = find_or_add(tally, preparation->name);
    if (preparation->region)
        preparation->region->within = within;
}

/* While it changes, the thread's entry has no tally, and so stays if memory runs out. */
static struct error *prepare_region(void *argument)
{
    struct preparation *preparation = argument;
    struct thread_state *thread = need_thread_state();
    forget_freed_groups(thread);
    FOR_EACH (own, &thread->tallies)
        if (own->tally)
            tally_pause(own->tally);
    struct own_tally *own = find_own_tally(preparation->group);
    struct tally *tally = own ? TAKE(own->tally) : NULL;
    if (!own) {
        own = vector_push(&thread->tallies, (struct own_tally){.serial = preparation->group->serial});
        tally = take_spare_tally(preparation->group);
        tally_take_thread(tally);
    }
    if (tally && tally->counters)
        add_region(preparation, tally);
    own->tally = tally;
    FOR_EACH (each, &thread->tallies)
        if (each->tally)
            tally_resume(each->tally);
    return NULL;
}

struct tally_region *prepare_own_region(struct tally_group *group, const char *name, const char *within)
{
    struct preparation preparation = {group, name, within, .region = NULL};
    cohort_error_free(run_locked(prepare_region, &preparation));
    if (preparation.region)
        return preparation.region;
    struct own_tally *own = find_own_tally(group);
    bool is_refused = own && own->tally && !own->tally->counters;
    region_pool_add_fault(group->pool, is_refused ? FAULT_REFUSED : FAULT_NO_ROOM);
    return NULL;
}

static struct error *prepare_trail(void *channel)
{
    struct thread_state *thread = need_thread_state();
    thread->trail = shared.spare_trails.count ? shared.spare_trails.items[--shared.spare_trails.count]
                                              : NEW(struct trail);
    thread->trail->channel = channel;
    trail_take_thread(thread->trail);
    return NULL;
}

struct trail *prepare_own_trail(struct channel_memory *channel)
{
    if (!own_thread || (!own_thread->trail && !own_thread->has_lost_trail))
        cohort_error_free(run_locked(prepare_trail, channel));
    return own_thread ? own_thread->trail : NULL;
}
