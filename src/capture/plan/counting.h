/* Plans events that are only to be counted. */
#pragma once

#include "capture/plan/plan.h"

struct counting_settings {
    bool each_cpu;    /* the counts of each CPU are wanted */
    bool starts_off;  /* a workload's exec does not start the events */
    bool misses_part; /* some of the target's time or children will go unmeasured */
};

/* An event that cannot be had gets an outcome, and the others are counted without it. */
MUST_CHECK struct error *plan_init_counting(struct plan *plan, const struct request_list *requests,
                                            struct counting_settings settings, const struct target *target,
                                            struct notes *notes);
