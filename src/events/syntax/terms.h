/* The terms between an event's slashes, as in cpu/event=0x3c,period=1000/. */
#pragma once

#include "events/event.h"
#include "host/pmus.h"

/* `pmu` is NULL where only the general terms apply, as in page-faults/period=20/. `value` is NULL for a term
 * that stands alone: a flag, or one of the PMU's events. */
MUST_CHECK struct error *event_apply_term(struct event *event, const struct pmu *pmu, const char *term,
                                          const char *value);

/* Whether it is a term of the PMU's format, or one of the configs. */
bool pmu_encodes_term(const struct pmu *pmu, const char *term);

/* Gives the event a PMU's type, and binds it to that PMU's CPUs where that matters. */
void event_set_pmu(struct event *event, const struct pmu_list *pmus, const struct pmu *pmu);
