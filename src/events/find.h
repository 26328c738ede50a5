/* Finding the event of a recording that a user has named. Any thread may use it. */
#pragma once

#include "events/event.h"

/* The event with that name, with or without its modifiers, or that number. A name without a kind of core
 * means all the kinds that the list has. */
MUST_CHECK struct error *event_list_find(const struct event_list *list, const char *name, u32 *event);
