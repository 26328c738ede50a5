/* The events that only one model of CPU has, through libpfm4, where no vendor's table has them. The library
 * is large, so it is loaded only when such a name is wanted. It keeps global state: use this from one thread.
 */
#pragma once

#include "events/event.h"

/* Fills in the configs for a name such as INST_RETIRED:ANY_P or inst_retired.any_p. On a hybrid CPU
 * `core_kind` names a PMU, and only libpfm's table for that kind of core is used; elsewhere it is NULL. */
bool libpfm_find_event(const char *name, const char *core_kind, struct perf_event_attr *attr);

typedef void libpfm_visitor(void *context, const char *name, const char *description);

/* Calls `visit` for each such event of this CPU. The error says why there is no library to ask. */
MUST_CHECK struct error *libpfm_visit_events(libpfm_visitor *visit, void *context);
