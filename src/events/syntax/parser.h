/* perf's syntax for events, which every command shares. docs/events.md describes it. */
#pragma once

#include "events/event.h"

enum { EVENT_LIMIT = 8192 };

/* Appends the events and groups of a list such as "{cycles,instructions}:u,page-faults". An error points at
 * its column, and leaves the list as it was. */
MUST_CHECK struct error *event_list_parse(struct event_list *list, const char *text);

/* The same for simpleperf's "a,b:u", which is one group. */
MUST_CHECK struct error *event_list_parse_group(struct event_list *list, const char *text);
