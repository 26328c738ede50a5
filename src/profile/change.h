/* Whether something differs between two recordings by more than noise. docs/pictures.md gives the method in
 * words. */
#pragma once

#include "events/together.h"

struct part {
    struct sampled own, whole;
};

struct part_pair {
    struct part before, after;
};

/* Whether its count depends on how busy the machine is. */
static inline bool event_follows_speed(const struct event *event)
{
    return event_counts_time(event) || event_needs_counter(event);
}

/* What counts as noise in one event. */
struct tolerance {
    double quantile; /* so many standard errors */
    double
        drift; /* the standard deviation of a count from run to run, beyond sampling, as a share of itself */
    double
        bursts; /* another, as a share of the total: interrupts and neighbours fall on whatever is running */
};

/* From all the parts that are going to be compared, in each of so many columns. Together they raise a false
 * alarm once in a hundred times. */
struct tolerance tolerance_for(const struct event *event, const struct part_pair *pairs, size_t count,
                               size_t columns);

struct change {
    double before, after;
    double noise; /* the largest difference that means nothing */
    bool is_clear;
};

/* Of its share in percent; or if `is_absolute`, of its count. */
struct change change_of_part(struct part_pair pair, bool is_absolute, struct tolerance tolerance);

/* Neither may be withheld. */
struct change change_of_estimate(const struct estimate *before, const struct estimate *after,
                                 struct tolerance tolerance);
