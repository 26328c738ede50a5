/* The options that say how to sample, shared by record, top and flame. */
#pragma once

#include "capture/plan/sampling.h"
#include "commands/options/events.h"

DECLARE_OPTIONS(sampling_options, struct sampling_request);
DECLARE_OPTIONS(simpleperf_rate_options, struct sampling_request);
DECLARE_OPTIONS(sample_content_options, struct sampling_request); /* what only a recording can use */

DECLARE_SETTER(option_set_ring_pages, u64);

/* For what needs stacks: takes them by dwarf, unless the user has said how, or that there are to be none. */
void sampling_request_default_to_dwarf(struct sampling_request *request);

/* Does what --runtimes asks of the stacks and of the command's environment. */
void sampling_prepare_runtimes(struct sampling_request *sampling, struct target_request *target,
                               struct notes *notes);

/* Adds the default event if none was named, and completes the events. */
MUST_CHECK struct error *event_settings_finish_for_sampling(struct event_settings *settings,
                                                            struct sampling_request *sampling,
                                                            struct notes *notes);
