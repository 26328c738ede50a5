/* Counting without multiplexing: the command is run once for each pass, and each pass has the groups that fit
 * on the counters at once. Not for use by two threads at once, as the probes would compete. */
#pragma once

#include "events/metrics/metrics.h"
#include "events/request.h"

/* Gives each event its pass, and returns the number of passes. The events of a metric share one where they
 * can. */
u32 request_list_spread_over_passes(struct request_list *requests, const struct metric_list *metrics);
