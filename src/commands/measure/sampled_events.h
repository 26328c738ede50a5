/* Completes what a user has asked to sample: the default event, the events of --off-cpu, and what --runtimes
 * needs. For the main thread. */
#pragma once

#include "capture/choose/event_settings.h"
#include "capture/plan/sampling.h"

/* For what needs stacks: takes them by dwarf, unless the user has said how, or that there are to be none. */
void sampling_request_default_to_dwarf(struct sampling_request *request);

/* Does what --runtimes asks of the stacks and of the command's environment. */
void sampling_prepare_runtimes(struct sampling_request *sampling, struct target_request *target,
                               struct notes *notes);

/* Adds the default event if none was named, and completes the events. */
MUST_CHECK struct error *event_settings_finish_for_sampling(struct event_settings *settings,
                                                            struct sampling_request *sampling,
                                                            struct notes *notes);

/* For -v: prints how each of the open events is sampled. */
void show_sampling_rates(const struct event_list *list);
