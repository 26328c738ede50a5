/* The options of sampling that few people type, but that scripts written for perf pass. */
#pragma once

#include "capture/plan/sampling.h"
#include "commands/options/options.h"

DECLARE_OPTIONS(rare_sampling_options, struct sampling_request);

/* These ask for what cohort does anyway: whenever it samples, and when it makes a recording. */
DECLARE_OPTIONS(needless_sampling_options, struct sampling_request);
DECLARE_OPTIONS(needless_recording_options, struct sampling_request);

/* For an optional value that is only ever attached to its option, as in -z3. */
bool option_claims_no_word(const char *word);
