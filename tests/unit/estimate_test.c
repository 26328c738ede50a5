/* The errors of a row's metrics, against simulated sampling whose truth is known. */
#include "support/recordings.h"
#include "support/sampling.h"
#include "support/test.h"

#include <math.h>

/* The share of the stated intervals that hold the truth. */
static double coverage(u64 instructions, u64 cycles, bool varies)
{
    enum { TRIALS = 3000, PERIOD = 1000 };
    SCOPED(event_list) events = {0};
    SCOPED(metric_list) metrics = {0};
    made_up_events(&events, "{instructions/period=1000/,cycles/period=1000/}");
    assert_ok(metric_list_add(&metrics, "ipc"));
    struct evidence evidence = {.events = &events, .among = &(struct id_list){(u32[]){0, 1}, 2, 2}};
    SCOPED(binding_list) bindings;
    binding_list_init(&bindings, &metrics, &evidence);
    u64 seed = instructions + cycles;
    u64 stated = 0;
    u64 held = 0;
    struct sampled all = sample_events(&seed, 10000000, PERIOD, varies);
    struct row_evidence whole = {.events = (struct sampled[]){all, all}};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct row_evidence row = {.events =
                                       (struct sampled[]){sample_events(&seed, instructions, PERIOD, varies),
                                                          sample_events(&seed, cycles, PERIOD, varies)}};
        struct estimate estimate = binding_estimate(bindings.items, &evidence, &row, &whole);
        stated += !estimate.withheld;
        held += !estimate.withheld &&
                fabs(estimate.value - (double)instructions / (double)cycles) <= estimate.error;
    }
    return stated ? (double)held / (double)stated : NAN;
}

TEST(errors_cover_the_truth_about_95_times_in_100)
{
    static const u64 cases[][2] = {{300000, 200000}, {40000, 80000}, {400000, 60000}, {10000, 400000}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++)
        assert_in_range((int)(1000 * coverage(cases[i / 2][0], cases[i / 2][1], i % 2)), 925, 975);
}

TEST(a_numerator_that_is_seldom_sampled_is_covered_at_least_as_often)
{
    assert_true(coverage(2000, 100000, false) >= 0.93);
}

TEST(a_divisor_with_few_samples_gives_no_value)
{
    assert_true(isnan(coverage(100000, 5000, false)));
}
