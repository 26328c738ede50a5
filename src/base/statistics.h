/* Means, spreads and confidence intervals. */
#pragma once

#include "base/integers.h"

/* A running mean and variance. Zero has seen nothing. */
struct moments {
    u64 count;
    double mean;
    double squares; /* of the distances from the mean */
};

void moments_add(struct moments *moments, double value);

/* The standard deviation of the values, and the standard error of their mean; 0 for fewer than two. */
double moments_deviation(const struct moments *moments);
double moments_error(const struct moments *moments);

/* The standard error as a percentage of the mean, which is what perf stat -r shows. */
double moments_error_percent(const struct moments *moments);

/* How many standard errors either way hold that share, such as 0.95, of Student's t distribution. */
double student_quantile(double confidence, double degrees_of_freedom);

struct interval {
    double estimate;
    double low;
    double high;
};

/* The second mean less the first, by Welch's method. Each needs two values or more. */
struct interval difference_of_means(const struct moments *first, const struct moments *second,
                                    double confidence);

/* The second mean divided by the first, by Fieller's method: its interval holds 1 just when that of the
 * difference holds 0. The ends are not finite if the first mean cannot be told from 0. */
struct interval ratio_of_means(const struct moments *first, const struct moments *second, double confidence);
