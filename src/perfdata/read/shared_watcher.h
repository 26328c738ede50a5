/* Adds up how far the parts of some work have come, on whichever threads they run. The real watcher is told
 * only on the thread that made this one, since it may print. */
#pragma once

#include "perfdata/recording.h"

#include <pthread.h>
#include <stdatomic.h>

struct shared_watcher {
    struct watcher watcher;
    pthread_t owner;
    u64 total;
    _Atomic u64 done;
};

static inline void shared_watcher_init(struct shared_watcher *shared, struct watcher watcher, u64 done,
                                       u64 total)
{
    *shared = (struct shared_watcher){watcher, pthread_self(), total, done};
}

static inline void shared_watcher_add(struct shared_watcher *shared, u64 more)
{
    u64 done = atomic_fetch_add(&shared->done, more) + more;
    if (pthread_equal(pthread_self(), shared->owner))
        watcher_tell(shared->watcher, MIN(done, shared->total), shared->total);
}
