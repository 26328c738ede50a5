/* What each of the caller's threads has of the library, and what becomes of that when a thread ends or forks.
 *
 * One lock covers all that threads share, and cohort's own tables of events too. A thread takes it only when
 * it first meets a set or a name. */
#pragma once

#include "capture/regions/tally.h"
#include "library/counting/trail.h"
#include "library/guard.h"

/* The tallies of all threads for one layout: a set's, or the one that `cohort stat` asks for. */
struct tally_group {
    const struct counter_layout *layout;
    struct region_pool *pool;
    bool is_pool_shared; /* with other processes */
    u64 serial;          /* which no other group has had */
    VECTOR(struct tally *) all;
    VECTOR(struct tally *) spare;
};

struct own_tally {
    u64 serial;
    struct tally *tally; /* NULL once it has run out of memory */
};

struct thread_state {
    VECTOR(struct own_tally) tallies;
    struct trail *trail; /* or NULL */
    bool has_lost_trail; /* for lack of memory */
};

/* NULL until the thread needs one. This model of storage is the quickest, and never allocates. */
extern _Thread_local struct thread_state *own_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* Set while the library works on this thread and may call the program back: its malloc, or its handlers of
 * fork. Markers do nothing meanwhile. */
extern _Thread_local bool is_in_library __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* guard_run, under the lock. */
MUST_CHECK struct cohort_error *run_locked(struct error *(*work)(void *argument), void *argument);

/* These two are for work under the lock. The second closes every thread's counters, and does not allocate. */
void tally_group_register(struct tally_group *group);
void tally_group_deinit(struct tally_group *group);

/* NULL if the thread has not met the group. */
static ALWAYS_INLINE struct own_tally *find_own_tally(const struct tally_group *group)
{
    struct thread_state *thread = own_thread;
    if (LIKELY(thread))
        FOR_EACH (own, &thread->tallies)
            if (LIKELY(own->serial == group->serial))
                return own;
    return NULL;
}

/* Gives the thread its tally if it has none, and that a region of the name. NULL after a fault, which the
 * pool is told. `within` is the name of a region that is to be open whenever this one is, or NULL. */
struct tally_region *prepare_own_region(struct tally_group *group, const char *name, const char *within);

/* NULL for lack of memory. */
struct trail *prepare_own_trail(struct channel_memory *channel);
