/* The chain of processes that set the wall time of a tree of them, as a build is. Going back from the end,
 * the path enters a child wherever that child's exit ended its parent's wait, and leaves it where it was
 * forked. */
#pragma once

#include "profile/schedule/schedule.h"
#include "replay/time_ranges.h"

struct path_step {
    u32 process;
    u64 start;
    u64 end;
};

/* In the order of time, with no gaps but those between the chosen times. */
struct critical_path {
    VECTOR_OF(struct path_step);
};

/* It is empty unless some process has waited for a child. It is found over the whole recording, and then cut
 * to the times. */
void critical_path_init(struct critical_path *path, const struct schedule *schedule,
                        const struct time_ranges *times);
void critical_path_deinit(struct critical_path *path);
