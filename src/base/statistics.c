#include "base/statistics.h"

#include <math.h>

void moments_add(struct moments *moments, double value)
{
    double distance = value - moments->mean;
    moments->mean += distance / (double)++moments->count;
    moments->squares += distance * (value - moments->mean);
}

double moments_deviation(const struct moments *moments)
{
    return moments->count < 2 ? 0 : sqrt(moments->squares / (double)(moments->count - 1));
}

double moments_error(const struct moments *moments)
{
    return moments->count < 2 ? 0 : moments_deviation(moments) / sqrt((double)moments->count);
}

double moments_error_percent(const struct moments *moments)
{
    return moments->mean == 0 ? 0 : 100 * moments_error(moments) / fabs(moments->mean);
}

/* With t = sqrt(n) tan(a), the density of Student's t is cos(a)^(n-1) times a constant. So this sums that by
 * the midpoint rule until it holds the wanted share. Past a thousand degrees of freedom the quantile barely
 * moves. */
double student_quantile(double confidence, double degrees_of_freedom)
{
    double n = fmin(fmax(degrees_of_freedom, 1), 1000), step = 1e-3 / sqrt(n), angle = 0;
    int sign;
    double left = confidence * sqrt(M_PI) / 2 * exp(lgamma_r(n / 2, &sign) - lgamma_r((n + 1) / 2, &sign));
    while (angle + step < M_PI_2) {
        double area = step * pow(cos(angle + step / 2), n - 1);
        if (area >= left)
            return sqrt(n) * tan(angle + step * left / area);
        left -= area;
        angle += step;
    }
    return sqrt(n) * tan(angle);
}

/* For two means with these variances. */
static double welch_quantile(const struct moments *first, double a, const struct moments *second, double b,
                             double confidence)
{
    if (a + b <= 0)
        return 0;
    return student_quantile(confidence, pow(a + b, 2) / (a * a / (double)(first->count - 1) +
                                                         b * b / (double)(second->count - 1)));
}

struct interval difference_of_means(const struct moments *first, const struct moments *second,
                                    double confidence)
{
    double a = pow(moments_error(first), 2), b = pow(moments_error(second), 2);
    double estimate = second->mean - first->mean,
           margin = welch_quantile(first, a, second, b, confidence) * sqrt(a + b);
    return (struct interval){estimate, estimate - margin, estimate + margin};
}

/* The ends are the two r for which (y - r x)^2 = t^2 (b + r^2 a). */
struct interval ratio_of_means(const struct moments *first, const struct moments *second, double confidence)
{
    double x = first->mean, y = second->mean, a = pow(moments_error(first), 2),
           b = pow(moments_error(second), 2);
    double t2 = pow(welch_quantile(first, a, second, b, confidence), 2), lead = x * x - t2 * a;
    if (lead <= 0)
        return (struct interval){y / x, -INFINITY, INFINITY};
    double root = sqrt(t2 * (b * lead + a * y * y));
    return (struct interval){y / x, (x * y - root) / lead, (x * y + root) / lead};
}
