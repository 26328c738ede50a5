/* Threads that keep ring buffers from filling. Each sleeps until one of its rings wakes it, and moves the
 * records into that ring's piece of the next round. They share nothing with each other, so none waits for
 * another. One other thread makes the calls below, and collects the rounds. */
#pragma once

#include "capture/open/ring.h"
#include "perfdata/rounds.h"

#include <pthread.h>

struct drained_ring {
    struct ring *ring; /* borrowed, and no longer for anyone else to drain or to poll */
    size_t thread;     /* any number, which the rings of one thread have in common */
};

struct drain_request {
    VECTOR(struct drained_ring) rings;
    const struct schema *schema; /* borrowed; as ring_drain takes it */
    bool is_urgent;              /* each record is worth a round */
};

struct drainers;

/* The threads start with the caller's priority and affinity. */
MUST_CHECK struct error *drainers_create(const struct drain_request *request, struct drainers **drainers);
void drainers_destroy(struct drainers *drainers);
DEFINE_AUTO(drainers)

/* False if no ring has that number. */
bool drainers_find_thread(const struct drainers *drainers, size_t number, pthread_t *thread);

/* What to poll so as to wake when a round is worth collecting. */
int drainers_wake_fd(const struct drainers *drainers);

/* Gives a round, whose other pieces must be empty, all that the rings have had until now: a piece for each,
 * in the order of the request. */
void drainers_collect(struct drainers *drainers, struct round *round);
