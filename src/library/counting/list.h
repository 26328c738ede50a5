/* The list that a set is made from, in which events and metrics stand side by side. */
#pragma once

#include "capture/plan/event_settings.h"

/* Adds each item to the events or the metrics. Top-down metrics that the machine lacks are left out, with a
 * note. */
MUST_CHECK struct error *event_settings_add_list(struct event_settings *settings, const char *list,
                                                 struct notes *notes);
