#include "views/diff/run_spread.h"

#include "base/statistics.h"

#include <math.h>

/* The first is a tenth of what is promised, since the times of runs are not normal: a shared machine has a
 * fast and a slow state. bench/gates.py measures what comes of these. */
#define PLAIN_ALARM_RATE 0.001
#define ADJUSTED_ALARM_RATE 0.01
#define SECOND_OPINION_CONFIDENCE 0.9

struct spread_bar spread_bar_for(size_t runs, size_t candidates)
{
    /* With fewer runs, Student's quantile would hide every change. */
    double degrees_of_freedom = (double)(MAX(runs, 2 * ENOUGH_RUNS) - 2);
    double tests = (double)MAX(candidates, 1);
    return (struct spread_bar){
        .plain = student_quantile(1 - PLAIN_ALARM_RATE / tests, degrees_of_freedom),
        .adjusted = student_quantile(1 - ADJUSTED_ALARM_RATE / tests, degrees_of_freedom),
        .second_opinion = student_quantile(SECOND_OPINION_CONFIDENCE, degrees_of_freedom),
    };
}

static double deviation_if_known(const struct moments *moments)
{
    return moments->count > 1 ? moments_deviation(moments) : NAN;
}

static void widen_noise(struct change *change, double noise)
{
    bool passed_first_test = change->is_clear;
    change->noise = fmax(change->noise, noise);
    change->is_clear = fabs(change->after - change->before) > change->noise;
    change->is_unsettled = passed_first_test && !change->is_clear;
}

/* One side's runs of a row. A slow run multiplies counts, so they are compared by their logarithms. */
struct summary {
    struct moments values; /* counts or shares */
    struct moments log_counts;
    struct paired_moments logs; /* y is of the value, and x of the count of all other rows */
    double sampling_variance;   /* of one run's y */
    double zero;                /* what is added to a value, so that 0 has a logarithm: one sample's worth */
};

static struct summary summarise(struct run_values runs, struct run_terms terms)
{
    struct summary summary = {0};
    for (size_t i = 0; i < runs.count; i++) {
        double own = runs.own[i];
        double unit = terms.is_absolute ? 1 : 100 / fmax(runs.whole[i], terms.period);
        double rest = fmax(runs.whole[i] - own, 0);
        moments_add(&summary.values, own * unit);
        moments_add(&summary.log_counts, log(own + terms.period));
        paired_moments_add(&summary.logs, log(rest + terms.period), log((own + terms.period) * unit));
        double rest_share = terms.is_absolute ? 1 : (rest + terms.period) / (runs.whole[i] + terms.period);
        summary.sampling_variance += rest_share * terms.period / (own + terms.period) / (double)runs.count;
        summary.zero += terms.period * unit / (double)runs.count;
    }
    return summary;
}

/* How much further than it does a difference would have to go in `direction`, which is 1 or -1, to be so many
 * standard errors from 0. Negative if it goes further than that. */
static double shortfall(struct mean_difference difference, double direction, double quantile)
{
    return quantile * difference.error - direction * difference.value;
}

/* The same for the part of a row's change that the speed of the machine does not explain. Functions do not
 * slow down alike, so how the row follows the rest of the program is fitted within the sides. */
static double shortfall_at_equal_speed(const struct summary *before, const struct summary *after,
                                       double direction, struct spread_bar bar)
{
    if (before->values.count + after->values.count < 2 * ENOUGH_RUNS)
        return INFINITY;
    double least_variance = (before->sampling_variance + after->sampling_variance) / 2;
    return shortfall(adjusted_difference(&before->logs, &after->logs, least_variance), direction,
                     bar.adjusted);
}

void change_judge_part_runs(struct change *change, struct run_values_pair runs, struct run_terms terms,
                            struct spread_bar bar)
{
    struct summary before = summarise(runs.before, terms);
    struct summary after = summarise(runs.after, terms);
    change->deviation_before = deviation_if_known(&before.values);
    change->deviation_after = deviation_if_known(&after.values);

    double direction = change->after < change->before ? -1 : 1;
    double missing = shortfall(pooled_difference(&before.logs.y, &after.logs.y), direction, bar.plain);
    /* A row also moves against the rest when it is the rest that has changed. */
    double count_missing =
        shortfall(pooled_difference(&before.log_counts, &after.log_counts), direction, bar.second_opinion);
    change->is_relative = count_missing >= 0;
    if (terms.follows_speed) {
        double adjusted = shortfall_at_equal_speed(&before, &after, direction, bar);
        missing = fmin(missing, terms.is_absolute ? fmax(adjusted, count_missing) : adjusted);
    }

    double nearest_clear_value = (change->after + after.zero) * exp(direction * missing) - after.zero;
    widen_noise(change, direction * (nearest_clear_value - change->before));
}

static struct moments moments_of_known(struct run_values runs)
{
    struct moments moments = {0};
    for (size_t i = 0; i < runs.count; i++)
        if (!isnan(runs.own[i]))
            moments_add(&moments, runs.own[i]);
    return moments;
}

void change_judge_metric_runs(struct change *change, struct run_values_pair runs, struct spread_bar bar)
{
    struct moments before = moments_of_known(runs.before);
    struct moments after = moments_of_known(runs.after);
    change->deviation_before = deviation_if_known(&before);
    change->deviation_after = deviation_if_known(&after);
    if (!isnan(change->noise))
        widen_noise(change, bar.plain * pooled_difference(&before, &after).error);
}
