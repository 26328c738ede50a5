#include "commands/options/switching.h"

const struct option switching_options[] = {
    OPTION(0, "switch-on", "EVENT", struct event_switches, on, "Only samples after one of this event"),
    OPTION(0, "switch-off", "EVENT", struct event_switches, off,
           "No samples after one of this event, until the next of --switch-on's"),
    OPTION(0, "show-on-off-events", NULL, struct event_switches, shows_own,
           "Keep the samples that switch on and off too"),
    OPTION_END,
};
