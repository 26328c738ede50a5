/* The runs of a program that make up one side of a comparison. A list owns their profiles and borrows their
 * names, and any thread may read it. */
#pragma once

#include "perfdata/features/ending.h"
#include "profile/profile.h"

/* A profile, and what its recording says of the run beyond that. */
struct recorded_run {
    const char *name;
    struct profile *profile;
    struct ending ending;
    u64 sampled_time; /* from the first sample to the last */
    bool is_cut_short;
    bool promises_totals; /* it is a pipe of cohort's, which has no size but ends with the events' totals */
};

struct run_list {
    VECTOR_OF(struct recorded_run);
};

void run_list_deinit(struct run_list *runs);

/* In the same order and groups, and over the same privilege levels. Their rates may differ. */
bool runs_have_same_events(const struct recorded_run *a, const struct recorded_run *b);

/* For runs that have the same events. */
bool runs_have_same_rates(const struct recorded_run *a, const struct recorded_run *b);
