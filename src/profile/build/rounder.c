#include "profile/build/rounder.h"

#include "replay/stacks/stack_judge.h"

struct rounder *rounder_create(const struct binary_set *binaries)
{
    struct rounder *rounder = NEW(struct rounder);
    rounder->binaries = binaries;
    return rounder;
}

u64 rounder_look_up(struct rounder *rounder, struct binary *binary, u64 offset)
{
    if (binary_is_of_one_process(binary) || !binary_try_to_load(binary))
        return offset;
    struct rounding *slot = rounder_slot(rounder, binary->id, offset);
    if (stack_judge_needs_offset(binary)) {
        *slot =
            (struct rounding){offset - offset % ROUNDER_GRAIN, ROUNDER_GRAIN, binary->id & INT32_MAX, true};
        return offset;
    }
    struct stretch function = binary_stretch_of_function(binary, offset);
    u64 size = MIN(function.end - function.start, UINT32_MAX);
    *slot = (struct rounding){function.start, (u32)size, .binary = binary->id & INT32_MAX};
    return function.start;
}
