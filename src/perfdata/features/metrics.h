/* The metrics that a recording was made with, and the definitions and constants behind them, in cohort's own
 * feature. With these it reads the same on a machine that has no tables. */
#pragma once

#include "events/metrics/metrics.h"
#include "perfdata/features/description.h"
#include "perfdata/recording.h"

/* `metrics` may be NULL. */
void describe_metrics(struct description *description, const struct metric_list *metrics);

/* Asks for the recording's metrics, and gives the list's dictionary what the recording knows. */
void feature_add_metrics(const struct recording *recording, struct metric_list *metrics, struct notes *notes);

/* What that takes from a recording, for one that is no longer at hand. All is borrowed. */
struct recorded_metrics {
    const char *name;  /* of the recording, for notes */
    struct span pairs; /* as feature_write_metric_pairs gives them */
    const struct event_list *events;
    bool was_made_here;
};

void feature_write_metric_pairs(const struct recording *recording, struct output *pairs);
void recorded_metrics_add(const struct recorded_metrics *recorded, struct metric_list *metrics,
                          struct notes *notes);
