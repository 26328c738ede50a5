/* perf's --switch-on and --switch-off: samples of one event start and stop the stream of all the others. Any
 * thread may read the settings. */
#pragma once

#include "events/event.h"

/* The names are borrowed. Zero lets every sample pass. */
struct event_switches {
    const char *on;  /* samples are dropped until one of this event; or NULL */
    const char *off; /* and again after one of this; or NULL */
    bool shows_own;  /* the samples that do the switching pass too */
};

static inline bool event_switches_are_set(const struct event_switches *switches)
{
    return switches->on || switches->off;
}

/* Refuses a name that none of the events has. */
MUST_CHECK struct error *event_switches_check(const struct event_switches *switches,
                                              const struct event_list *events);
