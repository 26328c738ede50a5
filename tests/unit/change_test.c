#include "profile/change.h"
#include "support/sampling.h"
#include "support/test.h"

enum { FUNCTIONS = 40, PERIOD = 1000, TRIALS = 200 };

/* Beside sampling, each function's count is off by up to `scatter` of itself. */
static void sample_program(u64 *seed, double slowing, double scatter, struct part *parts)
{
    struct sampled whole = {0};
    for (u64 i = 0; i < FUNCTIONS; i++) {
        double luck = 1 + scatter * ((double)random_below(seed, 2001) / 1000 - 1);
        parts[i].own =
            sample_events(seed, (u64)((i ? 1 : slowing) * luck * 3e6 / (double)(i + 1)), PERIOD, false);
        sampled_add(&whole, parts[i].own);
    }
    for (size_t i = 0; i < FUNCTIONS; i++)
        parts[i].whole = whole;
}

/* In how many trials one of the first so many functions has clearly changed. */
static int count_alarms(double slowing, double scatter, bool is_absolute, size_t watched)
{
    u64 seed = 7;
    int alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct part before[FUNCTIONS], after[FUNCTIONS];
        struct part_pair pairs[FUNCTIONS];
        sample_program(&seed, 1, scatter, before);
        sample_program(&seed, slowing, scatter, after);
        for (size_t i = 0; i < FUNCTIONS; i++)
            pairs[i] = (struct part_pair){before[i], after[i]};
        struct tolerance tolerance =
            tolerance_for(&(struct event){.name = (char[]){"cycles"}}, pairs, FUNCTIONS, 1);
        bool is_clear = false;
        for (size_t i = 0; i < watched; i++)
            is_clear |= change_of_part(pairs[i], is_absolute, tolerance).is_clear;
        alarms += is_clear;
    }
    return alarms;
}

TEST(equal_programs_raise_an_alarm_once_in_a_hundred_times_at_most)
{
    assert_in_range(count_alarms(1, 0, false, FUNCTIONS), 0, TRIALS / 100);
    assert_in_range(count_alarms(1, 0, true, FUNCTIONS), 0, TRIALS / 100);
}

TEST(a_hot_function_that_is_a_quarter_slower_is_seen)
{
    assert_in_range(count_alarms(1.25, 0, false, 1), TRIALS * 85 / 100, TRIALS);
    assert_in_range(count_alarms(1.25, 0, true, 1), TRIALS * 85 / 100, TRIALS);
}

TEST(runs_that_scatter_widen_the_noise)
{
    assert_in_range(count_alarms(1, 0.2, false, FUNCTIONS), 0, TRIALS * 5 / 100);
}
