/* A set: the events and metrics that a caller has asked for, planned once, and counted by each thread that
 * marks a region with it. */
#pragma once

#include "capture/choose/event_settings.h"
#include "capture/regions/meter.h"
#include "library/counting/list.h"
#include "library/counting/threads.h"

/* All but the tallies stays as it was made. */
struct cohort_set {
    struct tally_group tallies;
    struct event_settings settings;
    struct absent_metrics absent;
    struct plan plan;
    struct region_meter meter;
    struct notes notes; /* of the planning */
    struct counter_layout layout;
};
