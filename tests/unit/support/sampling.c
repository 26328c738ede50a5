#include "support/sampling.h"

#include "support/test.h"

#include <math.h>

struct sampled sample_events(u64 *seed, u64 events, u64 period, bool varies)
{
    struct sampled sum = {0};
    for (int half = 0; half < 2; half++) {
        double own = (double)(varies && half ? 4 * period : period);
        for (double at = 0;;) {
            at += ceil(log((double)(random_below(seed, BIT(40)) + 1) / (double)(BIT(40) + 1)) /
                       log(1 - 1 / own));
            if (at > (double)events / 2)
                break;
            sampled_add(&sum, (struct sampled){1, own, own * own});
        }
    }
    return sum;
}
