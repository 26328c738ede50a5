#include "base/statistics.h"

#include <math.h>

void moments_add(struct moments *moments, double value)
{
    double distance = value - moments->mean;
    moments->count++;
    moments->mean += distance / (double)moments->count;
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

/* The integral of cos(a)^(n-1) from 0 to a right angle. */
static double area_under_cosine_power(double n)
{
    int sign;
    return sqrt(M_PI) / 2 * exp(lgamma_r(n / 2, &sign) - lgamma_r((n + 1) / 2, &sign));
}

/* With t = sqrt(n) tan(a), the density of Student's t is cos(a)^(n-1) times a constant. So this sums that by
 * the midpoint rule until it holds the wanted share. Past a thousand degrees of freedom the quantile barely
 * moves. */
double student_quantile(double confidence, double degrees_of_freedom)
{
    double n = fmin(fmax(degrees_of_freedom, 1), 1000);
    double step = 1e-3 / sqrt(n);
    double area_left = confidence * area_under_cosine_power(n);
    double angle = 0;
    while (angle + step < M_PI_2) {
        double area = step * pow(cos(angle + step / 2), n - 1);
        if (area >= area_left)
            return sqrt(n) * tan(angle + step * area_left / area);
        area_left -= area;
        angle += step;
    }
    return sqrt(n) * tan(angle);
}

static double variance_of_mean(const struct moments *moments)
{
    return pow(moments_error(moments), 2);
}

/* Student's quantile, with the degrees of freedom that Welch and Satterthwaite give two means. */
static double welch_quantile(const struct moments *first, const struct moments *second, double confidence)
{
    double a = variance_of_mean(first);
    double b = variance_of_mean(second);
    if (a + b <= 0)
        return 0;
    double first_term = a * a / (double)(first->count - 1);
    double second_term = b * b / (double)(second->count - 1);
    return student_quantile(confidence, pow(a + b, 2) / (first_term + second_term));
}

struct interval difference_of_means(const struct moments *first, const struct moments *second,
                                    double confidence)
{
    double estimate = second->mean - first->mean;
    double standard_error = sqrt(variance_of_mean(first) + variance_of_mean(second));
    double margin = welch_quantile(first, second, confidence) * standard_error;
    return (struct interval){estimate, estimate - margin, estimate + margin};
}

/* For means x and y with variances a and b, the ends are the two r for which (y - r x)^2 = t^2 (b + r^2 a).
 */
struct interval ratio_of_means(const struct moments *first, const struct moments *second, double confidence)
{
    double x = first->mean;
    double y = second->mean;
    double a = variance_of_mean(first);
    double b = variance_of_mean(second);
    double t_squared = pow(welch_quantile(first, second, confidence), 2);
    double leading_coefficient = x * x - t_squared * a;
    if (leading_coefficient <= 0)
        return (struct interval){y / x, -INFINITY, INFINITY};
    double root = sqrt(t_squared * (b * leading_coefficient + a * y * y));
    return (struct interval){y / x, (x * y - root) / leading_coefficient,
                             (x * y + root) / leading_coefficient};
}

/* The variance of the difference of two means, where that of each value is 1. */
static double unit_variance(const struct moments *first, const struct moments *second)
{
    return 1 / (double)first->count + 1 / (double)second->count;
}

struct mean_difference pooled_difference(const struct moments *first, const struct moments *second)
{
    struct mean_difference difference = {.value = second->mean - first->mean};
    u64 count = first->count + second->count;
    if (first->count && second->count && count > 2) {
        double variance = (first->squares + second->squares) / (double)(count - 2);
        difference.error = sqrt(variance * unit_variance(first, second));
    }
    return difference;
}

void paired_moments_add(struct paired_moments *moments, double x, double y)
{
    double distance = x - moments->x.mean;
    moments_add(&moments->x, x);
    moments_add(&moments->y, y);
    moments->products += distance * (y - moments->y.mean);
}

struct mean_difference adjusted_difference(const struct paired_moments *first,
                                           const struct paired_moments *second, double least_variance)
{
    double x_step = second->x.mean - first->x.mean;
    double y_step = second->y.mean - first->y.mean;
    double x_squares = first->x.squares + second->x.squares;
    u64 count = first->x.count + second->x.count;
    if (x_squares <= 0 || count < 4)
        return (struct mean_difference){y_step, INFINITY};
    double products = first->products + second->products;
    double slope = products / x_squares;
    double residual_squares = first->y.squares + second->y.squares - slope * products;
    double variance = fmax(residual_squares / (double)(count - 3), least_variance);
    double leverage = unit_variance(&first->x, &second->x) + x_step * x_step / x_squares;
    return (struct mean_difference){y_step - slope * x_step, sqrt(variance * leverage)};
}
