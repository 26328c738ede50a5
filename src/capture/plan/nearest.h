/* What to measure in place of a general event that this machine lacks. Any thread may call. */
#pragma once

#include "events/event.h"

/* The name of the nearest event that the machine has, on the same kind of core; or NULL. The caller frees it.
 */
char *nearest_supported_event(const struct event *event);
