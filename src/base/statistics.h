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

/* The second of two means less the first, and the standard error of that. */
struct mean_difference {
    double value;
    double error;
};

/* By Student's method, which takes both to have one variance, so that a single value can be held against
 * many. The error is 0 where there are too few values to show a variance. */
struct mean_difference pooled_difference(const struct moments *first, const struct moments *second);

/* Running moments of pairs. Zero has seen nothing. */
struct paired_moments {
    struct moments x;
    struct moments y;
    double products; /* of the distances from the two means */
};

void paired_moments_add(struct paired_moments *moments, double x, double y);

/* The difference in y at equal x, by analysis of covariance: a line of one slope is fitted to each group. The
 * error is infinite if x does not vary within them, or with fewer than four pairs in all. The variance about
 * the lines is taken to be at least `least_variance`. */
struct mean_difference adjusted_difference(const struct paired_moments *first,
                                           const struct paired_moments *second, double least_variance);
