#include "views/diff/change.h"

#include "base/statistics.h"

#include <math.h>

#define LEAST_DRIFT 0.015
#define MOST_DRIFT 0.15
#define BURSTS 0.001

/* Three quarters of a normal distribution lie within so many standard deviations. Two thirds will do, for
 * chance. */
#define QUARTILE 1.15

#define DRIFT_STEP 1.1
#define FALSE_ALARM_RATE 0.01

enum { FEWEST_SAMPLES_TO_COMPARE = 10, FEWEST_SAMPLES_FOR_RATIO = 40, FEWEST_RATIOS = 8 };

double multiplexing_scale(struct count count)
{
    return count.running && count_was_rotated(count) ? (double)count.enabled / (double)count.running : 1;
}

/* Multiplexing samples the run a tick at a time, and all the events of a tick may fall in one function. So
 * the ticks that were not seen add the variance of samples whose period is a tick's worth of events. */
static struct sampled scale_up(struct sampled seen, double scale, double tick_period)
{
    double period = seen.period * scale;
    double unseen_share = 1 - 1 / scale;
    double squares = seen.squares * scale * scale + unseen_share * tick_period * period;
    return (struct sampled){seen.samples, period, squares};
}

struct part part_without_multiplexing(struct part part, struct count count)
{
    double scale = multiplexing_scale(count);
    double ticks_seen = fmax((double)count.running / USUAL_TICK, 1);
    double tick_period = part.whole.period * scale / ticks_seen;
    return (struct part){scale_up(part.own, scale, tick_period), scale_up(part.whole, scale, tick_period)};
}

/* The variance of one sample is its period squared less its period, so that a count with period 1 is exact.
 * Between runs a few events always come and go, so a mean keeps the whole square. */
struct sampled sampled_mean(struct sampled sum, size_t runs)
{
    if (runs == 1)
        return sum;
    double period = sum.period / (double)runs;
    double variance = sum.squares / pow((double)runs, 2);
    return (struct sampled){sum.samples, period, variance + period};
}

/* The logarithm of one part's new count over its old. */
struct log_ratio {
    double value;
    double variance; /* from sampling alone */
};

static int compare_ratios(const void *left, const void *right)
{
    const struct log_ratio *a = left;
    const struct log_ratio *b = right;
    return COMPARE(a->value, b->value);
}

static bool is_enough_for_ratio(struct sampled sampled)
{
    return sampled.samples >= FEWEST_SAMPLES_FOR_RATIO && sampled.period > 0;
}

static double variance_of_log(struct sampled sampled)
{
    return (sampled.squares - sampled.period) / pow(sampled.period, 2);
}

/* Whether two thirds of some sorted ratios lie as near their median as this drift would put them. */
static bool drift_explains(double drift, const struct log_ratio *ratios, size_t count)
{
    double median = ratios[count / 2].value;
    size_t near = 0;
    for (size_t i = 0; i < count; i++) {
        double deviation = sqrt(ratios[i].variance + 2 * drift * drift);
        if (fabs(ratios[i].value - median) <= QUARTILE * deviation)
            near++;
    }
    return 3 * near >= 2 * count;
}

/* Most functions are the same in both recordings, so how far they scatter tells how far runs drift. */
static double measure_drift(const struct part_pair *pairs, size_t count)
{
    AUTO_VECTOR(struct log_ratio) ratios = {0};
    for (size_t i = 0; i < count; i++) {
        struct sampled before = pairs[i].before.own;
        struct sampled after = pairs[i].after.own;
        if (!is_enough_for_ratio(before) || !is_enough_for_ratio(after))
            continue;
        double variance = variance_of_log(before) + variance_of_log(after);
        vector_push(&ratios, (struct log_ratio){log(after.period / before.period), variance});
    }
    if (ratios.count < FEWEST_RATIOS)
        return LEAST_DRIFT;
    vector_sort(&ratios, compare_ratios);
    double drift = LEAST_DRIFT;
    while (drift < MOST_DRIFT && !drift_explains(drift, ratios.items, ratios.count))
        drift *= DRIFT_STEP;
    return drift;
}

static double quantile_for(const struct part_pair *pairs, size_t count, size_t columns)
{
    size_t comparisons = 0;
    for (size_t i = 0; i < count; i++)
        if (pairs[i].before.own.samples + pairs[i].after.own.samples >= FEWEST_SAMPLES_TO_COMPARE)
            comparisons += columns;
    double rate_for_each = FALSE_ALARM_RATE / (double)MAX(comparisons, 1);
    return student_quantile(1 - rate_for_each, INFINITY);
}

struct tolerance tolerance_for(const struct event *event, const struct part_pair *pairs, size_t count,
                               size_t columns)
{
    return (struct tolerance){
        .quantile = quantile_for(pairs, count, columns),
        .drift = measure_drift(pairs, count),
        .bursts = event_follows_speed(event) ? BURSTS : 0,
    };
}

struct tolerance tolerance_for_means(const struct event *event, const struct part_pair *pairs, size_t count,
                                     size_t columns, size_t runs)
{
    struct tolerance tolerance = tolerance_for(event, pairs, count, columns);
    if (runs >= ENOUGH_RUNS) {
        tolerance.drift = LEAST_DRIFT / sqrt((double)runs);
        tolerance.bursts /= sqrt((double)runs);
    }
    return tolerance;
}

static double count_variance(struct sampled own, struct sampled whole, struct tolerance tolerance)
{
    return sampled_variance(own, whole) + pow(tolerance.drift * own.period, 2) +
           pow(tolerance.bursts * whole.period, 2);
}

/* Of own / (own + rest), in percent. */
static double share_variance(struct part part, struct tolerance tolerance)
{
    if (part.whole.period <= 0)
        return INFINITY;
    struct sampled rest = {
        .samples = part.whole.samples - part.own.samples,
        .period = part.whole.period - part.own.period,
        .squares = part.whole.squares - part.own.squares,
    };
    struct tolerance of_rest = tolerance;
    of_rest.drift = fmin(tolerance.drift, LEAST_DRIFT); /* that of many functions mostly cancels */
    double from_own = pow(rest.period, 2) * count_variance(part.own, part.whole, tolerance);
    double from_rest = pow(part.own.period, 2) * count_variance(rest, part.whole, of_rest);
    return 100 * 100 * (from_own + from_rest) / pow(part.whole.period, 4);
}

static double variance_of(struct part part, bool is_absolute, struct tolerance tolerance)
{
    return is_absolute ? count_variance(part.own, part.whole, tolerance) : share_variance(part, tolerance);
}

static double value_of(struct part part, bool is_absolute)
{
    return is_absolute ? part.own.period : 100 * part.own.period / fmax(part.whole.period, 1);
}

static struct change judge(double before, double after, double noise)
{
    return (struct change){.before = before,
                           .after = after,
                           .noise = noise,
                           .is_clear = fabs(after - before) > noise,
                           .deviation_before = NAN,
                           .deviation_after = NAN};
}

struct change change_of_part(struct part_pair pair, bool is_absolute, struct tolerance tolerance)
{
    double variance =
        variance_of(pair.before, is_absolute, tolerance) + variance_of(pair.after, is_absolute, tolerance);
    double noise = tolerance.quantile * sqrt(variance);
    return judge(value_of(pair.before, is_absolute), value_of(pair.after, is_absolute), noise);
}

struct change change_of_estimate(const struct estimate *before, const struct estimate *after,
                                 struct tolerance tolerance)
{
    double sampling = hypot(before->error, after->error) / ERROR_QUANTILE;
    double drift = tolerance.drift * hypot(before->value, after->value);
    return judge(before->value, after->value, tolerance.quantile * hypot(sampling, drift));
}
