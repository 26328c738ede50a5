/* Finds out what the kernel accepts, by trying it, before any workload starts. */
#pragma once

#include "base/notes.h"
#include "capture/placement.h"

struct trial_request {
    struct event_list *events;
    const struct target *target;
    bool each_cpu;
    bool require_all; /* an event that cannot be had is an error, instead of being marked absent */
};

/* Descriptors of the trial that are better closed after the real ones are open: closing the last user of a
 * tracepoint takes the kernel tens of milliseconds. */
struct leftovers {
    VECTOR_OF(int);
};

void leftovers_deinit(struct leftovers *leftovers);

/* Tries each group on the target. It may narrow an event to user space and rename it, settle its precision,
 * mark it absent, and dissolve a weak group; the notes tell of each. Events keep their indices. */
MUST_CHECK struct error *trial_run(const struct trial_request *request, struct leftovers *leftovers,
                                   struct notes *notes);

/* Whether the kernel takes these settings for the calling thread's own user space. */
bool kernel_accepts(struct perf_event_attr attr);

/* Whether this machine has the event, whoever may use it. */
bool event_is_supported(const struct event *event);

/* Whether a group gets onto the counters, beside the pinned events of `others`. A group can open and yet
 * never run, as when the NMI watchdog holds a counter. */
bool group_runs(const struct event *members, size_t count, const struct event_list *others);

/* Whether the CPU has a register for each breakpoint of a pass. */
bool breakpoints_fit(const struct event_list *events, u32 pass);
