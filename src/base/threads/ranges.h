/* Work on a long array, cut into ranges that are shared among the cores. The cuts depend on the array alone,
 * and never on the number of threads, so neither does a result that is put together range by range. */
#pragma once

#include "base/integers.h"

enum { MOST_RANGES = 64 };

struct range {
    size_t index; /* among the ranges */
    size_t first;
    size_t end;
};

struct ranges {
    size_t item_count;
    size_t count; /* a power of two, from 1 to MOST_RANGES */
};

/* `item_cost` is the number of bytes of a recording that take as long to read as the work on one item. */
struct ranges ranges_for(size_t item_count, size_t item_cost);

static inline struct range range_at(struct ranges ranges, size_t index)
{
    return (struct range){index, ranges.item_count * index / ranges.count,
                          ranges.item_count * (index + 1) / ranges.count};
}

/* Calls `work` for each range, in any order and on any thread, and waits for them all. */
void parallel_for_ranges(struct ranges ranges, void (*work)(void *context, struct range range),
                         void *context);
