/* The first half of planning, which needs no target: it turns what a user asked for into groups that this
 * machine can hold. The user's own events stay as written; those that cohort chooses are packed, by trial, so
 * that each metric's events run together. Not for use by two threads at once, as the probes would compete. */
#pragma once

#include "base/notes.h"
#include "events/metrics/metrics.h"
#include "events/request.h"

struct grouping_settings {
    struct metric_list *metrics; /* the requested ones get their events, and are told if they fit no group */
    /* Lists such as "cycles,instructions" that should each run together, and are left out where the machine
     * lacks them. */
    const struct text_list *wishes;
    bool is_for_sampling;
    bool wants_one_group; /* what is added joins the user's one group, for as long as that fits */
};

/* Adds to the user's events, and then gives every group to each kind of core, in the form that its PMU
 * demands. */
MUST_CHECK struct error *request_list_group(struct request_list *requests,
                                            const struct grouping_settings *settings, struct notes *notes);
