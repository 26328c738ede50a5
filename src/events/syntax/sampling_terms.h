/* The terms that say how one event is sampled, as in cycles/call-graph=fp,max-stack=16/. They leave their
 * mark in the request, for the planner to complete. */
#pragma once

#include "events/request.h"

#define SAMPLING_TERMS "call-graph,max-stack,stack-size,time"

bool is_sampling_term(const char *term);

/* `value` is NULL for a term that stands alone. */
MUST_CHECK struct error *request_apply_sampling_term(struct event_request *request, const char *term,
                                                     const char *value);
