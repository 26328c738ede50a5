/* The events of --switch-output-event, which are not recorded, but only waited for. Zero is a trigger that
 * never fires. Not for use by two threads. */
#pragma once

#include "capture/open/sampler.h"

struct switch_trigger {
    struct sampler *sampler;
    struct output records;
};

/* Opens the events, if there are any, and starts those that the workload's exec will not. */
MUST_CHECK struct error *switch_trigger_open(struct switch_trigger *trigger,
                                             const struct request_list *events, struct target *target,
                                             struct notes *notes);
void switch_trigger_deinit(struct switch_trigger *trigger);

/* Adds what to poll so as to wake when it fires. */
void switch_trigger_watch(struct switch_trigger *trigger, struct poll_list *watched);

/* Whether any of the events has happened since the last call. */
bool switch_trigger_take(struct switch_trigger *trigger);
