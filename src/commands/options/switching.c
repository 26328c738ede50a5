#include "commands/options/switching.h"

const struct option switching_options[] = {
    OPTION(0, "switch-on", "EVENT", struct event_switches, on, "Only samples after this event has occurred"),
    OPTION(0, "switch-off", "EVENT", struct event_switches, off,
           "Leave out samples from this event until the next --switch-on event"),
    OPTION(0, "show-on-off-events", NULL, struct event_switches, shows_own,
           "Also keep the samples of the --switch-on and --switch-off events"),
    OPTION_END,
};
