#include "views/change.h"

#include "base/statistics.h"

#include <math.h>

#define LEAST_DRIFT 0.015
#define MOST_DRIFT 0.15
#define BURSTS 0.001

/* Three quarters of a normal distribution lie within so many standard deviations. Two thirds will do, for
 * chance. */
#define QUARTILE 1.15

enum { FEWEST_TO_COMPARE = 10, FEWEST_IN_WITNESS = 40, FEWEST_WITNESSES = 8 };

double rotation_scale(struct count count)
{
    return count.running && count_was_rotated(count) ? (double)count.enabled / (double)count.running : 1;
}

/* Rotation samples the run a tick at a time, and all the events of a tick may fall in one function. So the
 * ticks that were not seen add the variance of samples whose period is a tick's worth of events. */
struct part part_without_rotation(struct part part, struct count count)
{
    double scale = rotation_scale(count);
    double ticks_seen = fmax((double)count.running / USUAL_TICK, 1);
    double tick_period = part.whole.period * scale / ticks_seen;
    struct sampled *both[] = {&part.own, &part.whole};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        both[i]->period *= scale;
        both[i]->squares = both[i]->squares * scale * scale + (1 - 1 / scale) * tick_period * both[i]->period;
    }
    return part;
}

struct witness {
    double log_ratio, variance;
};

static int compare_witnesses(const void *a, const void *b)
{
    return COMPARE(((const struct witness *)a)->log_ratio, ((const struct witness *)b)->log_ratio);
}

/* Most functions are the same in both recordings, so how far they scatter tells how far runs drift. */
static double measure_drift(const struct part_pair *pairs, size_t count)
{
    AUTO_VECTOR(struct witness) witnesses = {0};
    for (size_t i = 0; i < count; i++) {
        struct sampled before = pairs[i].before.own, after = pairs[i].after.own;
        if (MIN(before.samples, after.samples) >= FEWEST_IN_WITNESS && before.period > 0 && after.period > 0)
            vector_push(&witnesses,
                        (struct witness){log(after.period / before.period),
                                         (before.squares - before.period) / pow(before.period, 2) +
                                             (after.squares - after.period) / pow(after.period, 2)});
    }
    vector_sort(&witnesses, compare_witnesses);
    double drift = LEAST_DRIFT;
    while (witnesses.count >= FEWEST_WITNESSES && drift < MOST_DRIFT) {
        size_t near = 0;
        FOR_EACH (witness, &witnesses)
            near += fabs(witness->log_ratio - witnesses.items[witnesses.count / 2].log_ratio) <=
                    QUARTILE * sqrt(witness->variance + 2 * drift * drift);
        if (3 * near >= 2 * witnesses.count)
            break;
        drift *= 1.1;
    }
    return drift;
}

struct tolerance tolerance_for(const struct event *event, const struct part_pair *pairs, size_t count,
                               size_t columns)
{
    size_t comparisons = 0;
    for (size_t i = 0; i < count; i++)
        comparisons +=
            columns * (pairs[i].before.own.samples + pairs[i].after.own.samples >= FEWEST_TO_COMPARE);
    return (struct tolerance){student_quantile(1 - 0.01 / (double)MAX(comparisons, 1), INFINITY),
                              measure_drift(pairs, count), event_follows_speed(event) ? BURSTS : 0};
}

static double count_variance(struct sampled own, struct sampled whole, struct tolerance tolerance)
{
    return sampled_variance(own, whole) + pow(tolerance.drift * own.period, 2) +
           pow(tolerance.bursts * whole.period, 2);
}

static double variance_of(struct part part, bool is_absolute, struct tolerance tolerance)
{
    double own = count_variance(part.own, part.whole, tolerance);
    if (is_absolute || part.whole.period <= 0)
        return is_absolute ? own : INFINITY;
    struct sampled rest = {part.whole.samples - part.own.samples, part.whole.period - part.own.period,
                           part.whole.squares - part.own.squares};
    tolerance.drift = LEAST_DRIFT; /* that of many functions mostly cancels */
    return 100 * 100 *
           (pow(rest.period, 2) * own +
            pow(part.own.period, 2) * count_variance(rest, part.whole, tolerance)) /
           pow(part.whole.period, 4);
}

static double value_of(struct part part, bool is_absolute)
{
    return is_absolute ? part.own.period : 100 * part.own.period / fmax(part.whole.period, 1);
}

static struct change judge(double before, double after, double noise)
{
    return (struct change){before, after, noise, fabs(after - before) > noise};
}

struct change change_of_part(struct part_pair pair, bool is_absolute, struct tolerance tolerance)
{
    return judge(value_of(pair.before, is_absolute), value_of(pair.after, is_absolute),
                 tolerance.quantile * sqrt(variance_of(pair.before, is_absolute, tolerance) +
                                           variance_of(pair.after, is_absolute, tolerance)));
}

struct change change_of_estimate(const struct estimate *before, const struct estimate *after,
                                 struct tolerance tolerance)
{
    double sampling = hypot(before->error, after->error) / ERROR_QUANTILE,
           drift = tolerance.drift * hypot(before->value, after->value);
    return judge(before->value, after->value, tolerance.quantile * hypot(sampling, drift));
}
