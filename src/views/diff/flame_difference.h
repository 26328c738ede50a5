/* The stacks of a difference's two profiles as one flame, weighed by the event that the difference is sorted
 * by. It borrows the profiles' binaries, and any thread may read it. */
#pragma once

#include "views/diff/difference.h"
#include "views/stacks/flame.h"

struct flame_difference {
    struct flame flame;
    struct sampled *weights[SIDE_COUNT]; /* each node's own, for one whole run */
};

/* Both profiles must keep their stacks. The aliases are for the old side. */
void flame_difference_init(struct flame_difference *flames, const struct difference *difference,
                           const struct binary_aliases *aliases);
void flame_difference_deinit(struct flame_difference *flames);
