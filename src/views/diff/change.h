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

/* The mean of so many runs, from their sum. It keeps the number of samples. */
struct sampled sampled_mean(struct sampled sum, size_t runs);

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

/* With so many runs on each side, their spread takes the place of a guess at the drift. */
enum { ENOUGH_RUNS = 3 };

/* The same as tolerance_for, for parts that are means of about so many runs. It is then only the least noise,
 * to which run_spread.h adds. */
struct tolerance tolerance_for_means(const struct event *event, const struct part_pair *pairs, size_t count,
                                     size_t columns, size_t runs);

struct change {
    double before;
    double after;
    double noise; /* the largest difference that means nothing */
    bool is_clear;

    /* The rest is known only from several runs. */
    bool is_unsettled;       /* beyond sampling error, but within the spread of the runs */
    bool is_relative;        /* the row's own count has not moved that way by more than the runs differ */
    double deviation_before; /* the standard deviation between a side's runs; else NAN */
    double deviation_after;
};

/* Of its share in percent; or if `is_absolute`, of its count. */
struct change change_of_part(struct part_pair pair, bool is_absolute, struct tolerance tolerance);

/* Neither may be withheld. */
struct change change_of_estimate(const struct estimate *before, const struct estimate *after,
                                 struct tolerance tolerance);
