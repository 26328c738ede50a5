#include "profile/change.h"
#include "support/sampling.h"
#include "support/test.h"

enum { FUNCTIONS = 40, PERIOD = 1000, TRIALS = 200 };

static void sample_program(u64 *seed, double slowing, struct part *parts)
{
    struct sampled whole = {0};
    for (u64 i = 0; i < FUNCTIONS; i++) {
        parts[i].own =
            sample_events(seed, (u64)((i ? 1 : slowing) * 4e6 / (double)((i + 1) * (i + 1))), PERIOD, false);
        sampled_add(&whole, parts[i].own);
    }
    for (size_t i = 0; i < FUNCTIONS; i++)
        parts[i].whole = whole;
}

/* In how many trials one of the first so many functions has clearly changed. */
static int count_alarms(double slowing, bool is_absolute, size_t watched)
{
    u64 seed = 7;
    int alarms = 0;
    double quantile = change_quantile(FUNCTIONS);
    for (int trial = 0; trial < TRIALS; trial++) {
        struct part before[FUNCTIONS], after[FUNCTIONS];
        sample_program(&seed, 1, before);
        sample_program(&seed, slowing, after);
        bool is_clear = false;
        for (size_t i = 0; i < watched; i++)
            is_clear |= change_of_part(before[i], after[i], is_absolute, quantile).is_clear;
        alarms += is_clear;
    }
    return alarms;
}

TEST(equal_programs_raise_an_alarm_once_in_a_hundred_times_at_most)
{
    assert_in_range(count_alarms(1, false, FUNCTIONS), 0, TRIALS / 100);
    assert_in_range(count_alarms(1, true, FUNCTIONS), 0, TRIALS / 100);
}

TEST(a_hot_function_that_is_a_third_slower_is_seen)
{
    assert_in_range(count_alarms(1.33, false, 1), TRIALS * 95 / 100, TRIALS);
    assert_in_range(count_alarms(1.33, true, 1), TRIALS * 95 / 100, TRIALS);
}
