/* The together rule: whether a metric's events were measured together, so that it may have a value. Every
 * view asks this module, and no other decides. docs/metrics.md gives the rule in words. */
#pragma once

#include "events/count.h"
#include "events/metrics.h"

/* What is known of how some events were measured. All is borrowed. */
struct evidence {
    const struct event_list *events;
    const struct count *counts;  /* one for each event; NULL where no times were recorded */
    const struct id_list *among; /* the events that may be used, or NULL for all */
    u32 runs;                    /* that the counts and the duration add up */
    u64 duration;                /* in nanoseconds; 0 for samples, where no time is an operand */
};

/* A metric with an event chosen for each operand, judged by parts 1 to 3 of the rule. */
struct binding {
    const struct metric *metric;
    u32 events[FORMULA_OPERAND_LIMIT]; /* NO_ID for a time, or for an event that is not there */
    char *withheld;                    /* the reason and the cure, or NULL */
    double value;                      /* of counts, once binding_list_evaluate has been called */
};

struct binding_list {
    VECTOR_OF(struct binding);
};

/* Binds each metric to the events that serve it best: once for each cgroup and kind of core, and a built-in
 * one also for each set of modifiers. A metric that was not requested is left out unless all its events are
 * there. */
void binding_list_init(struct binding_list *bindings, const struct metric_list *metrics,
                       const struct evidence *evidence);
void binding_list_deinit(struct binding_list *bindings);

/* Gives each binding its value from the counts, or else a reason. */
void binding_list_evaluate(struct binding_list *bindings, const struct evidence *evidence);

/* The first of its events, beside which it is shown; or NO_ID. */
u32 binding_anchor(const struct binding *binding);
