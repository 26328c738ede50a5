/* Whether something differs between two recordings by more than sampling noise. */
#pragma once

#include "events/together.h"

struct part {
    struct sampled own, whole;
};

struct change {
    double before, after;
    double noise; /* the largest difference that means nothing */
    bool is_clear;
};

/* How many standard errors make a change clear, so that so many comparisons together raise a false alarm once
 * in a hundred times. */
double change_quantile(size_t comparisons);

/* Of its share in percent; or if `is_absolute`, of its count. */
struct change change_of_part(struct part before, struct part after, bool is_absolute, double quantile);

/* Neither may be withheld. */
struct change change_of_estimate(const struct estimate *before, const struct estimate *after,
                                 double quantile);
