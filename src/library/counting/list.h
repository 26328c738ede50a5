/* The list that a set is made from, in which events and metrics stand side by side. */
#pragma once

#include "capture/choose/event_settings.h"

/* A share of top-down that this machine has no formula for. */
struct absent_metric {
    char *name;
    char *reason;
};

struct absent_metrics {
    VECTOR_OF(struct absent_metric);
};

void absent_metrics_deinit(struct absent_metrics *absent);

/* Adds each item to the events or the metrics. Top-down metrics that the machine lacks go to `absent`, with
 * a note. */
MUST_CHECK struct error *event_settings_add_list(struct event_settings *settings, const char *list,
                                                 struct absent_metrics *absent, struct notes *notes);
