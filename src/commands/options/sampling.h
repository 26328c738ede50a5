/* The options that say how to sample, shared by record, top, flame and waits. */
#pragma once

#include "capture/plan/sampling.h"
#include "commands/options/events.h"

DECLARE_OPTIONS(sampling_options, struct sampling_request);
DECLARE_OPTIONS(wait_sampling_options, struct sampling_request); /* the same, with the defaults of waits */
DECLARE_OPTIONS(simpleperf_rate_options, struct sampling_request);
DECLARE_OPTIONS(sample_content_options, struct sampling_request); /* what only a recording can use */

DECLARE_SETTER(option_set_ring_pages, u64);
