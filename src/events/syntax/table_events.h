/* Makes requests of the events in vendors' tables, with the bits that this kernel gives each term. Use this
 * from one thread. */
#pragma once

#include "events/request.h"
#include "events/tables/vendor.h"

MUST_CHECK struct error *event_apply_table_terms(struct event *event, const struct pmu *pmu,
                                                 const char *text);

/* Encodes the event for one of the PMUs that count it. An error names the table's file and the entry. */
MUST_CHECK struct error *request_apply_table_event(struct event_request *request, const struct pmu *pmu,
                                                   const struct table_event *event);

/* The error for an event that has no PMU here. */
MUST_CHECK struct error *table_event_refuse_missing_pmu(const struct table_event *event);
