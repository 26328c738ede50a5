/* Turns what a user asked for into groups that this machine can hold. The user's own events stay as written;
 * those that cohort chooses are packed, by trial, so that each metric's events run together. */
#pragma once

#include "base/notes.h"
#include "events/metrics/metrics.h"

struct plan_request {
    const struct metric_list *metrics; /* the requested ones get their events */
    /* Lists such as "cycles,instructions" that should each run together, and are left out where the machine
     * lacks them. */
    const struct text_list *wishes;
    bool is_for_sampling;
    bool wants_one_group; /* what is added joins the user's one group, for as long as that fits */
};

/* Adds to the user's events, and then opens every group once for each kind of core. */
MUST_CHECK struct error *plan_events(struct event_list *events, const struct plan_request *request,
                                     struct notes *notes);

/* Spreads the groups over as many passes as it takes for none to be rotated, and returns their number. The
 * events of a metric share a pass where they can. */
u32 plan_passes(struct event_list *events, const struct metric_list *metrics);

/* How many events of one kind can count at once: 0 with no PMU. */
u32 count_free_counters(const char *event_name);
