/* The distribution of many whole numbers, in memory that does not follow their count. Zero has seen none. */
#pragma once

#include "base/containers/vector.h"

struct spread {
    u64 count;
    u64 total;
    u64 least;
    u64 most;
    size_t first_bucket;
    VECTOR(u64) buckets;
};

void spread_add(struct spread *spread, u64 value);
void spread_deinit(struct spread *spread);

/* The value that this share of them does not exceed. It is exact up to 127, and within 0.8% above. */
u64 spread_quantile(const struct spread *spread, double share);
