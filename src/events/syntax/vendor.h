/* The events that only one model of CPU has, through libpfm4. The library is large, so it is loaded only when
 * such a name is wanted. It keeps global state: use this from one thread. */
#pragma once

#include "events/event.h"

/* Fills in the type and configs for a name such as INST_RETIRED:ANY_P or inst_retired.any_p. */
bool vendor_event_find(const char *name, struct perf_event_attr *attr);

/* Calls `visit` for each such event of this CPU. The error says why there is no library to ask. */
MUST_CHECK struct error *
vendor_events_visit(void (*visit)(void *context, const char *name, const char *description), void *context);
