/* What a counter read: its value, and for how long it was wanted and for how long it had the hardware. */
#pragma once

#include "base/integers.h"

struct count {
    u64 value;
    u64 enabled; /* in nanoseconds, like the next */
    u64 running;
};

static inline void count_add(struct count *sum, struct count more)
{
    *sum = (struct count){sum->value + more.value, sum->enabled + more.enabled, sum->running + more.running};
}

static inline struct count count_since(struct count now, struct count before)
{
    return (struct count){now.value - before.value, now.enabled - before.enabled,
                          now.running - before.running};
}

static inline bool count_was_rotated(struct count count)
{
    return count.running < count.enabled;
}

/* From 0 to 100. */
static inline double count_percent_running(struct count count)
{
    return count_was_rotated(count) ? 100.0 * (double)count.running / (double)count.enabled : 100;
}

/* The value that it would have reached by running all the time. */
static inline u64 count_scaled(struct count count)
{
    if (!count.running || !count_was_rotated(count))
        return count.value;
    unsigned __int128 scaled =
        ((unsigned __int128)count.value * count.enabled + count.running / 2) / count.running;
    return scaled > UINT64_MAX ? UINT64_MAX : (u64)scaled;
}

/* The estimate for several counters. Each is scaled by its own times before they are added, since a busy CPU
 * and an idle one need not have been rotated alike. Zero is the empty sum. */
struct scaled_sum {
    u64 scaled;
    u64 enabled;
    u64 enabled_with_value; /* the part of that in counters that ran at all */
};

static inline void scaled_sum_add(struct scaled_sum *sum, struct count count)
{
    sum->scaled += MIN(count_scaled(count), UINT64_MAX - sum->scaled);
    sum->enabled += count.enabled;
    if (count.running)
        sum->enabled_with_value += count.enabled;
}

/* Counters that never ran are taken to be like the others. */
static inline u64 scaled_sum_value(struct scaled_sum sum)
{
    return count_scaled((struct count){sum.scaled, sum.enabled, sum.enabled_with_value});
}
