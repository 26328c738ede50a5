#include "base/spread.h"

#include <math.h>

/* Each doubling has so many buckets. */
enum { FINE_BITS = 6, FINE_BUCKETS = 1 << FINE_BITS };

static size_t bucket_of(u64 value)
{
    if (value < FINE_BUCKETS)
        return value;
    size_t shift = (size_t)(63 - __builtin_clzll(value)) - FINE_BITS;
    return shift * FINE_BUCKETS + (value >> shift);
}

static u64 middle_of(size_t bucket)
{
    size_t shift = bucket < FINE_BUCKETS ? 0 : bucket / FINE_BUCKETS - 1;
    return ((u64)(bucket - shift * FINE_BUCKETS) << shift) + BIT(shift) / 2;
}

/* Makes room for the bucket. */
static inline u64 *count_of_bucket(struct spread *spread, size_t bucket)
{
    if (!spread->buckets.count)
        spread->first_bucket = bucket;
    if (bucket < spread->first_bucket) {
        size_t more = spread->first_bucket - bucket;
        memset(vector_splice(&spread->buckets, 0, 0, more), 0, more * sizeof(u64));
        spread->first_bucket = bucket;
    }
    vector_cover(&spread->buckets, bucket - spread->first_bucket);
    return &spread->buckets.items[bucket - spread->first_bucket];
}

void spread_add(struct spread *spread, u64 value)
{
    *count_of_bucket(spread, bucket_of(value)) += 1;
    spread->least = spread->count ? MIN(spread->least, value) : value;
    spread->most = MAX(spread->most, value);
    spread->count++;
    spread->total += value;
}

void spread_merge(struct spread *spread, const struct spread *other)
{
    if (!other->count)
        return;
    for (size_t i = 0; i < other->buckets.count; i++)
        *count_of_bucket(spread, other->first_bucket + i) += other->buckets.items[i];
    spread->least = spread->count ? MIN(spread->least, other->least) : other->least;
    spread->most = MAX(spread->most, other->most);
    spread->count += other->count;
    spread->total += other->total;
}

void spread_deinit(struct spread *spread)
{
    vector_deinit(&spread->buckets);
}

u64 spread_quantile(const struct spread *spread, double share)
{
    u64 rank = (u64)ceil(share * (double)spread->count);
    u64 seen = 0;
    for (size_t i = 0; rank < spread->count && i < spread->buckets.count; i++) {
        seen += spread->buckets.items[i];
        if (seen >= rank)
            return MIN(MAX(middle_of(spread->first_bucket + i), spread->least), spread->most);
    }
    return spread->most;
}

void spread_count_by_doubling(const struct spread *spread, u64 counts[SPREAD_DOUBLINGS])
{
    memset(counts, 0, SPREAD_DOUBLINGS * sizeof *counts);
    for (size_t i = 0; i < spread->buckets.count; i++)
        counts[spread_doubling_of(middle_of(spread->first_bucket + i))] += spread->buckets.items[i];
}
