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
void spread_merge(struct spread *spread, const struct spread *other);
void spread_deinit(struct spread *spread);

/* The value that this share of them does not exceed. It is exact up to 127, and within 0.8% above. */
u64 spread_quantile(const struct spread *spread, double share);

/* Doubling 0 holds the value 0, and doubling N those from 2^(N-1) up to 2^N - 1. */
enum { SPREAD_DOUBLINGS = 65 };

static inline size_t spread_doubling_of(u64 value)
{
    return value ? (size_t)(64 - __builtin_clzll(value)) : 0;
}

void spread_count_by_doubling(const struct spread *spread, u64 counts[SPREAD_DOUBLINGS]);
