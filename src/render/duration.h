/* Lengths of time for people to read. */
#pragma once

#include "base/spread.h"
#include "render/json.h"

struct duration_text {
    char text[32];
};

/* With three digits and a unit, as "1.25 ms". */
struct duration_text duration_text(u64 nanoseconds);

/* An object with total, min, median, p99 and max. */
void json_spread(struct json *json, const char *key, const struct spread *spread);

/* Those keys, in an object that is open. */
void json_spread_keys(struct json *json, const struct spread *spread);
