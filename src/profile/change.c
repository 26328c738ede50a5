#include "profile/change.h"

#include "base/statistics.h"

#include <math.h>

/* Two runs also differ for reasons that no single recording shows. Each count is allowed this standard
 * deviation. */
#define DRIFT 0.015

double change_quantile(size_t comparisons)
{
    return student_quantile(1 - 0.01 / (double)MAX(comparisons, 1), INFINITY);
}

static double count_variance(struct sampled own, struct sampled whole)
{
    return sampled_variance(own, whole) + pow(DRIFT * own.period, 2);
}

static double share_variance(struct part part)
{
    struct sampled rest = {part.whole.samples - part.own.samples, part.whole.period - part.own.period,
                           part.whole.squares - part.own.squares};
    if (part.whole.period <= 0)
        return INFINITY;
    return (pow(rest.period, 2) * count_variance(part.own, part.whole) +
            pow(part.own.period, 2) * count_variance(rest, part.whole)) /
           pow(part.whole.period, 4);
}

static struct change judge(double before, double after, double noise)
{
    return (struct change){before, after, noise, fabs(after - before) > noise};
}

struct change change_of_part(struct part before, struct part after, bool is_absolute, double quantile)
{
    if (is_absolute)
        return judge(before.own.period, after.own.period,
                     quantile * sqrt(count_variance(before.own, before.whole) +
                                     count_variance(after.own, after.whole)));
    return judge(100 * before.own.period / fmax(before.whole.period, 1),
                 100 * after.own.period / fmax(after.whole.period, 1),
                 100 * quantile * sqrt(share_variance(before) + share_variance(after)));
}

struct change change_of_estimate(const struct estimate *before, const struct estimate *after, double quantile)
{
    double sampling = hypot(before->error, after->error) / ERROR_QUANTILE,
           drift = DRIFT * hypot(before->value, after->value);
    return judge(before->value, after->value, quantile * hypot(sampling, drift));
}
