/* What the samples of each event add up to, for part 7 of the together rule to hold against its count. Plain
 * values, for any thread. */
#pragma once

#include "base/containers/vector.h"

/* All the samples of one event, whether or not a filter lets them into a profile. */
struct sample_sum {
    u64 samples;
    u64 period;
    u64 longest_period;
    u64 counters;            /* that were opened. Each may end in the middle of a period */
    u64 counters_per_thread; /* that a new thread inherits */
};

struct sample_sum_list {
    VECTOR_OF(struct sample_sum); /* one for each event; none where the counts say nothing of the samples */
    u64 new_threads;
    bool is_live; /* the run goes on, so that the samples may be ahead of the counts */
};

static inline void sample_sum_add_sample(struct sample_sum *sum, u64 period)
{
    sum->samples++;
    sum->period += period;
    sum->longest_period = MAX(sum->longest_period, period);
}

/* Adds the samples of another part of the same run. */
static inline void sample_sum_add_samples(struct sample_sum *sum, const struct sample_sum *more)
{
    sum->samples += more->samples;
    sum->period += more->period;
    sum->longest_period = MAX(sum->longest_period, more->longest_period);
}
