/* Fills in the attrs of events that are to be sampled. Only sampler.c uses this. */
#pragma once

#include "capture/sampler.h"

MUST_CHECK struct error *prepare_for_sampling(struct event_list *events,
                                              const struct sampling_request *request,
                                              const struct target *target, bool starts_off,
                                              struct tracker *tracker, struct notes *notes);

/* Makes an attr ask for the records of tasks and mappings that another one does. */
void copy_tracking(struct perf_event_attr *attr, const struct perf_event_attr *tracker);
