/* Measures what a probe costs, in time and in each counter, by probing a few instructions of cohort's own
 * that do nothing. For the main thread. */
#pragma once

#include "capture/calls/probes.h"

/* Fills in the costs of the settings, and adds the counters to `events` as the kernel has taken them. The
 * host of the probes must not have started. */
MUST_CHECK struct error *calibrate_probes(const struct call_probe_settings *probing, struct sampler *host,
                                          struct matcher_settings *settings, struct event_list *events,
                                          struct notes *notes);
