/* Sorts the events of `cohort calls` by how they are measured. Those that happen one at a time, such as page
 * faults, each leave a record, and so are exact whatever the thread does. The others are counters, which the
 * probes read. */
#pragma once

#include "events/request.h"
#include "perfdata/schema.h"
#include "replay/calls/matcher.h"

struct call_quantities {
    struct request_list host_events; /* a placeholder, and then those that leave records */
    struct group_request counters;
    u32 first_counter;
};

/* It also fills in all of the settings but the costs. */
MUST_CHECK struct error *call_quantities_init(struct call_quantities *quantities,
                                              const struct request_list *events,
                                              struct matcher_settings *settings);
void call_quantities_deinit(struct call_quantities *quantities);

/* The placeholder has the place of the time. */
static inline u32 quantity_of_host_event(u32 event)
{
    return event;
}

/* Adds those that leave records, as they were opened. */
void call_quantities_list_host_events(const struct schema *host, struct event_list *events);

bool event_is_page_fault(const struct event *event);
