#include "render/duration.h"

#include <stdio.h>

struct duration_text duration_text(u64 nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    int decimals = unit ? 2 : 0;
    if (decimals && value >= 9.995)
        decimals = value >= 99.95 ? 0 : 1;
    struct duration_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, units[unit]);
    return result;
}

void json_spread_keys(struct json *json, const struct spread *spread)
{
    json_u64(json, "total", spread->total);
    json_u64(json, "min", spread->least);
    json_u64(json, "median", spread_quantile(spread, 0.5));
    json_u64(json, "p99", spread_quantile(spread, 0.99));
    json_u64(json, "max", spread->most);
}

void json_spread(struct json *json, const char *key, const struct spread *spread)
{
    json_begin_object(json, key);
    json_spread_keys(json, spread);
    json_end_object(json);
}
