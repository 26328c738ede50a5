#include "support/sampling.h"
#include "support/test.h"
#include "views/diff/change.h"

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
        struct part before[FUNCTIONS];
        struct part after[FUNCTIONS];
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

/* One function of two, sampled every PERIOD, for as long as its event ran. */
static struct part rotated_half(double period, struct count count)
{
    double seen = period * (double)count.running / (double)count.enabled;
    struct sampled own = {(u64)(seen / PERIOD), seen, seen * PERIOD};
    struct sampled whole = own;
    sampled_add(&whole, own);
    return part_without_multiplexing((struct part){own, whole}, count);
}

TEST(rotation_is_made_up_for_and_widens_the_noise)
{
    const struct count always = {.enabled = 10 * NS_PER_SECOND, .running = 10 * NS_PER_SECOND};
    const struct count quarter = {.enabled = always.enabled, .running = always.enabled / 4};
    const struct tolerance tolerance = {.quantile = 3};
    struct part whole_run = rotated_half(1e9, always);
    struct change plain = change_of_part((struct part_pair){whole_run, whole_run}, true, tolerance);
    struct change same =
        change_of_part((struct part_pair){rotated_half(1e9, quarter), whole_run}, true, tolerance);
    assert_int_equal((u64)same.before, 1000000000);
    assert_false(same.is_clear);
    assert_true(same.noise > 10 * plain.noise);
    assert_true(change_of_part((struct part_pair){whole_run, rotated_half(1.5e9, quarter)}, true, tolerance)
                    .is_clear);
}

TEST(runs_that_scatter_widen_the_noise)
{
    assert_in_range(count_alarms(1, 0.2, false, FUNCTIONS), 0, TRIALS * 5 / 100);
}
