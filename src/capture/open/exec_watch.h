/* Tells a run that only counts which programs the kernel dropped its events at. A count does not show that,
 * so a dummy event beside the counters takes the side-band records that tasks/dropped.h needs.
 *
 * Following children takes an event for each CPU, and the kernel copies each one at every fork, on the
 * workload's time. So beyond a few CPUs only the target's own tasks are watched. Zero watches nothing. Not
 * for use by two threads. */
#pragma once

#include "base/io/descriptor_lists.h"
#include "capture/open/ring.h"
#include "capture/target.h"
#include "perfdata/rounds.h"
#include "tasks/dropped.h"

enum { EXEC_WATCH_MOST_RINGS = 16 };

struct exec_watch {
    struct ring rings[EXEC_WATCH_MOST_RINGS];
    size_t ring_count;
    struct poll_list watched; /* one for each ring */
    struct schema schema;
    struct round_sorter sorter;
    struct output round;
    struct unfinished_execs execs;
    struct dropped_programs dropped;
};

/* Where descriptors or locked memory are short it watches less, or nothing: the counters come first. */
MUST_CHECK struct error *exec_watch_open(struct exec_watch *watch, const struct target *target);

/* Takes in what the rings hold. Call it after each wait on `watched`. */
MUST_CHECK struct error *exec_watch_drain(struct exec_watch *watch);

/* Takes in the last records, and adds a note if any task was dropped. */
MUST_CHECK struct error *exec_watch_finish(struct exec_watch *watch, struct notes *notes);
void exec_watch_deinit(struct exec_watch *watch);
