/* Makes metrics out of a definition, with the meanings that a dictionary gives its names. For one thread. */
#pragma once

#include "events/metrics/metrics.h"

struct compiled_metrics {
    VECTOR_OF(struct metric);
};

/* Adds one metric; or one for each kind of core, if a user's formula names a metric that differs by kind. */
MUST_CHECK struct error *metric_compile(struct compiled_metrics *compiled, struct dictionary *dictionary,
                                        const struct metric_definition *definition, const char *name);
void compiled_metrics_deinit(struct compiled_metrics *compiled);
void metric_deinit(struct metric *metric);
