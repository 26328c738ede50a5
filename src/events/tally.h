/* What the samples of each event add up to, for part 7 of the together rule to hold against its count. Plain
 * values, for any thread. */
#pragma once

#include "base/containers/vector.h"

/* All the samples of one event, whether or not a filter lets them into a profile. */
struct tally {
    u64 samples;
    u64 period;
    u64 longest_period;
    u64 counters;            /* that were opened. Each may end in the middle of a period */
    u64 counters_per_thread; /* that a new thread inherits */
};

struct tally_list {
    VECTOR_OF(struct tally); /* one for each event; none where the counts say nothing of the samples */
    u64 new_threads;
    bool is_live; /* the run goes on, so that the samples may be ahead of the counts */
};

static inline void tally_add_sample(struct tally *tally, u64 period)
{
    tally->samples++;
    tally->period += period;
    tally->longest_period = MAX(tally->longest_period, period);
}

/* Adds the samples of another part of the same run. */
static inline void tally_add_samples(struct tally *tally, const struct tally *more)
{
    tally->samples += more->samples;
    tally->period += more->period;
    tally->longest_period = MAX(tally->longest_period, more->longest_period);
}
