/* What a replay is told before its first record. */
#pragma once

#include "base/integers.h"

#include <stdbool.h>

struct replay_settings {
    u32 max_stack;            /* the most frames that a stack keeps; or 0 */
    bool follows_tasks;       /* the events are not those of whole CPUs */
    bool has_deferred_chains; /* the stream has records that complete earlier call chains */
    bool holds_nothing;       /* each sample is passed on as it comes, as a recorder needs */

    /* The consumers only add samples up. So they do not mind the order of samples among themselves, and are
     * also charged for events that are sums of others. */
    bool adds_up;
};
