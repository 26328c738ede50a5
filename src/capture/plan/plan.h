/* The second half of planning: exactly what will be opened on a target, with every attr settled by trial
 * before any workload starts. counting.h and sampling.h make plans, and capture/open opens them. A plan owns
 * all that is in it. Once it is made, any thread may read it. */
#pragma once

#include "base/io/descriptor_lists.h"
#include "base/notes.h"
#include "capture/plan/placement.h"
#include "events/outcome.h"
#include "events/request.h"
#include "host/tracing/probe_registry.h"

/* The least read_format that reading descriptors needs. */
#define READ_FORMAT_BASE (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID)

struct plan_settings {
    bool each_cpu;     /* opens a thread once for each CPU, as the ring buffers of inherited events need */
    bool requires_all; /* an event that cannot be had is an error, instead of being left out */
    bool starts_off;   /* a workload's exec does not start the events */
    size_t other_fds;  /* that will be opened beside those of the events */
};

/* Zero is the empty plan. */
struct plan {
    struct plan_settings settings;
    struct event_list events; /* in the order of the requests */
    struct outcome_list outcomes;
    struct probe_registry probes; /* which go when the plan does, so close its descriptors first */
    struct fd_list trial_fds;     /* see plan_close_trial */
};

/* Fills in a plan that has its settings and its probes, and perhaps the outcomes of events that are not to be
 * tried. The requests have the attr fields of their job, such as read_format and sample_type, and are changed
 * to what the kernel accepts. The notes tell of every such change. */
MUST_CHECK struct error *plan_settle(struct plan *plan, struct request_list *requests,
                                     const struct target *target, struct notes *notes);

/* Call it once the events are open, and before they start. The trial keeps its tracepoints until then, since
 * closing the last user of one takes the kernel tens of milliseconds. */
void plan_close_trial(struct plan *plan);
void plan_deinit(struct plan *plan);

/* Whether the kernel is to count the event. */
static inline bool plan_opens(const struct plan *plan, const struct event *event)
{
    return !event_is_tool(event) &&
           event_was_opened(&plan->outcomes, (size_t)(event - plan->events.events.items));
}

MUST_CHECK struct error *plan_place_group(const struct plan *plan, u32 group, const struct target *target,
                                          struct placement *placement);
