#include "base/spread.h"
#include "support/sampling.h"
#include "support/test.h"

TEST(merged_spreads_equal_one_that_saw_every_value)
{
    enum { PARTS = 4, VALUES = 300 };
    /* The parts lie above, below and across what has been merged before them. */
    static const u64 least[PARTS] = {5000, 900000, 3, 40};
    static const u64 width[PARTS] = {2000, 100000, 60, 2000000};
    u64 seed = 1;
    SCOPED(spread) whole = {0};
    SCOPED(spread) merged = {0};
    for (size_t i = 0; i < PARTS; i++) {
        SCOPED(spread) part = {0};
        spread_merge(&merged, &part);
        for (size_t j = 0; j < VALUES; j++) {
            u64 value = least[i] + random_below(&seed, width[i]);
            spread_add(&part, value);
            spread_add(&whole, value);
        }
        spread_merge(&merged, &part);
    }
    assert_int_equal(merged.count, PARTS * VALUES);
    assert_int_equal(merged.total, whole.total);
    assert_int_equal(merged.least, whole.least);
    assert_int_equal(merged.most, whole.most);
    for (int percent = 1; percent <= 100; percent++)
        assert_int_equal(spread_quantile(&merged, percent / 100.0), spread_quantile(&whole, percent / 100.0));
}
