#include "base/threads/ranges.h"

#include "base/threads/parallel.h"

struct ranges ranges_for(size_t item_count, size_t item_cost)
{
    size_t count = 1;
    while (count < MOST_RANGES && 2 * count <= item_count &&
           parallel_is_worth_cutting((u64)(item_count / (2 * count)) * item_cost))
        count *= 2;
    return (struct ranges){item_count, count};
}

struct range_loop {
    struct ranges ranges;
    void (*work)(void *context, struct range range);
    void *context;
};

static void work_on_range(void *context, size_t index)
{
    const struct range_loop *loop = context;
    loop->work(loop->context, range_at(loop->ranges, index));
}

void parallel_for_ranges(struct ranges ranges, void (*work)(void *context, struct range range), void *context)
{
    parallel_for(ranges.count, work_on_range, &(struct range_loop){ranges, work, context});
}
