/* Whether something differs between two recordings by more than noise. docs/comparing.md gives the method in
 * words. */
#pragma once

#include "events/metrics/together.h"

/* The samples of a row or a frame, and those of its whole event. */
struct part {
    struct sampled own;
    struct sampled whole;
};

struct part_pair {
    struct part before;
    struct part after;
};

/* The kernel rotates counters, and ends throttles, at each tick of its clock. */
#define USUAL_TICK (4.0 * NS_PER_MS)

/* By how much the samples of an event with these times fall short of the whole run; 1 if it was not
 * multiplexed, or never ran. */
double multiplexing_scale(struct count count);

/* What the part would have been if its event had run all the time, and how much less sure that is. */
struct part part_without_multiplexing(struct part part, struct count count);

/* Whether its count depends on how busy the machine is. */
static inline bool event_follows_speed(const struct event *event)
{
    return event_counts_time(event) || event_needs_counter(event);
}

/* What counts as noise in one event. */
struct tolerance {
    double quantile; /* so many standard errors */

    /* The standard deviation of a count from run to run, beyond sampling, as a share of itself. */
    double drift;

    /* Another, as a share of the total: interrupts and neighbours fall on whatever is running. */
    double bursts;
};

/* From all the parts that are going to be compared, in each of so many columns. Together they raise a false
 * alarm once in a hundred times. */
struct tolerance tolerance_for(const struct event *event, const struct part_pair *pairs, size_t count,
                               size_t columns);

struct change {
    double before;
    double after;
    double noise; /* the largest difference that means nothing */
    bool is_clear;
};

/* Of its share in percent; or if `is_absolute`, of its count. */
struct change change_of_part(struct part_pair pair, bool is_absolute, struct tolerance tolerance);

/* Neither may be withheld. */
struct change change_of_estimate(const struct estimate *before, const struct estimate *after,
                                 struct tolerance tolerance);
