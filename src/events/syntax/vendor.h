/* The events that only one model of CPU has, through libpfm4. The library is large, so it is loaded only when
 * such a name is wanted. It keeps global state: use this from one thread. */
#pragma once

#include "events/event.h"

/* Fills in the configs for a name such as INST_RETIRED:ANY_P or inst_retired.any_p. On a hybrid CPU
 * `core_kind` names a PMU, and only libpfm's table for that kind of core is used; elsewhere it is NULL. */
bool vendor_event_find(const char *name, const char *core_kind, struct perf_event_attr *attr);

typedef void vendor_event_visitor(void *context, const char *name, const char *description);

/* Calls `visit` for each such event of this CPU. The error says why there is no library to ask. */
MUST_CHECK struct error *vendor_events_visit(vendor_event_visitor *visit, void *context);
