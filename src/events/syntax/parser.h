/* perf's syntax for events, which every command shares. docs/events.md describes it. */
#pragma once

#include "events/request.h"

enum { EVENT_LIMIT = 8192 };

/* Appends the events and groups of a list such as "{cycles,instructions}:u,page-faults". An error points at
 * its column, and leaves the list as it was. */
MUST_CHECK struct error *request_list_parse(struct request_list *list, const char *text);

/* The same for simpleperf's "a,b:u", which is one group. */
MUST_CHECK struct error *request_list_parse_group(struct request_list *list, const char *text);

/* Appends all the events of such a list to one group, whatever braces it has. */
MUST_CHECK struct error *group_request_parse(struct group_request *group, const char *text);
