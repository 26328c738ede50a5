/* The options that say how to sample, shared by record, top and flame. */
#pragma once

#include "capture/sampler.h"
#include "commands/options/events.h"

/* Rows for OPTION_TABLE that fill a struct sampling_request. The second has what only a recording can use. */
extern const struct option sampling_options[], sample_content_options[], simpleperf_rate_options[];

/* For what needs stacks: takes them by dwarf, unless the user has said how, or that there are to be none. */
void sampling_request_default_to_dwarf(struct sampling_request *request);

/* Adds the default event if none was named, and completes the request. */
MUST_CHECK struct error *event_request_finish_for_sampling(struct event_request *request,
                                                           struct sampling_request *sampling,
                                                           struct notes *notes);
