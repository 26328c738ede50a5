#include "base/statistics.h"
#include "events/metrics/together.h"
#include "support/recordings.h"
#include "support/test.h"

#include <math.h>

/* The first binding of one requested metric: its value as text, or its reason. */
static char *verdict(const char *events_text, const struct count *counts, const char *metric)
{
    SCOPED(event_list) events = {0};
    SCOPED(metric_list) metrics = {0};
    made_up_events(&events, events_text);
    assert_ok(metric_list_add(&metrics, metric));
    struct evidence evidence = {.events = &events, .counts = counts, .duration = 1000};
    SCOPED(binding_list) bindings;
    binding_list_init(&bindings, &metrics, &evidence);
    if (counts)
        binding_list_evaluate(&bindings, &evidence);
    return bindings.items[0].withheld ? text_copy(bindings.items[0].withheld)
                                      : text_format("<%g>", counts ? bindings.items[0].value : 0);
}

TEST(the_rule_for_counts)
{
    static const struct {
        const char *events;
        struct count counts[3];
        const char *metric;
        const char *expected;
    } cases[] = {
        {"instructions,cycles", {{10, 8, 8}, {20, 8, 8}}, "ipc", "<0.5>"},
        {"{instructions,cycles}", {{10, 8, 4}, {20, 8, 4}}, "IPC", "<0.5>"},
        {"instructions,cycles",
         {{10, 8, 4}, {20, 8, 8}},
         "ipc",
         "multiplexed (they ran 50.00% and 100.00% of the time); use --group instructions,cycles"},
        {"instructions,cycles",
         {{10, 1000000, 999999}, {20, 8, 8}},
         "ipc",
         "multiplexed (they ran 99.99% and"},
        {"{instructions,cycles}", {{0, 8, 0}, {0, 8, 0}}, "ipc", "never got a counter"},
        {"cycles,{instructions,cpu-cycles}", {{99, 8, 4}, {10, 8, 4}, {20, 8, 4}}, "ipc", "<0.5>"},
        {"{branch-misses:u,branches}", {{1, 8, 8}, {4, 8, 8}}, "branch-miss-rate", "different modifiers"},
        {"branch-misses:u,branches,branches:u",
         {{1, 8, 8}, {9, 8, 8}, {4, 8, 8}},
         "branch-miss-rate",
         "<0.25>"},
        {"faults:u,faults", {{1, 8, 8}, {4, 8, 8}}, "mine=page-faults:u / page-faults", "<0.25>"},
        {"{faults,cycles},cs", {{1, 8, 4}, {4, 8, 4}, {1, 8, 8}}, "mine=faults / cs", "multiplexed"},
        {"cycles", {{12, 8, 4}}, "ghz", "<3>"},
        {"cycles", {{12, 8, 8}}, "ipc", "instructions was not measured"},
        {"task-clock", {{500, 8, 8}}, "cpus-used", "<0.5>"},
        {"faults,cpu-clock", {{6, 8, 8}, {2000000, 8, 8}}, "faults-per-cpu-ms", "<3>"},
        {"faults,cs", {{6, 8, 8}, {2, 8, 8}}, "mine=-(faults - 2*cs) + 1e1 - cs / 4", "<7.5>"},
        {"faults,cs", {{6, 8, 8}, {0, 8, 8}}, "mine=faults / cs", "cs counted nothing"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = verdict(cases[i].events, cases[i].counts, cases[i].metric);
        assert_contains(text, cases[i].expected);
    }
}

/* Why ipc is withheld once `change` has been made to cycles, although both events ran throughout. */
static char *reason_after(void (*change)(struct event *cycles))
{
    SCOPED(event_list) events = {0};
    SCOPED(metric_list) metrics = {0};
    made_up_events(&events, "instructions,cycles");
    assert_ok(metric_list_add(&metrics, "ipc"));
    change(&events.events.items[1]);
    struct evidence evidence = {
        .events = &events, .counts = (const struct count[]){{10, 8, 8}, {20, 8, 8}}, .duration = 1000};
    SCOPED(binding_list) bindings;
    binding_list_init(&bindings, &metrics, &evidence);
    assert_non_null(bindings.items[0].withheld);
    return text_copy(bindings.items[0].withheld);
}

static void move_to_second_run(struct event *event)
{
    event->pass = 1;
}

static void move_to_cgroup(struct event *event)
{
    event->cgroup = text_copy("other");
}

TEST(events_of_different_runs_or_cgroups_give_no_metric)
{
    AUTO_FREE char *of_runs = reason_after(move_to_second_run);
    assert_contains(of_runs, "different runs");
    AUTO_FREE char *of_cgroups = reason_after(move_to_cgroup);
    assert_contains(of_cgroups, "different cgroups");
}

TEST(without_times_the_kind_of_event_speaks)
{
    static const char *const cases[][3] = {
        {"instructions,cycles", "ipc", "does not say whether they were multiplexed"},
        {"{instructions,cycles}", "ipc", "<0>"},
        {"faults,cpu-clock", "faults-per-cpu-ms", "<0>"},
        {"{faults,cycles},cpu-clock", "faults-per-cpu-ms", "does not say"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = verdict(cases[i][0], NULL, cases[i][1]);
        assert_contains(text, cases[i][2]);
    }
}

TEST(bad_formulas_are_refused)
{
    static const struct {
        const char *text;
        enum error_code code;
        const char *fact;
    } cases[] = {
        {"a=cs +", ERROR_BAD_FORMULA, "(column 5)"}, {"a=(cs", ERROR_BAD_FORMULA, "bracket"},
        {"a=cs cs", ERROR_BAD_FORMULA, "+ - * /"},   {"=cs", ERROR_BAD_FORMULA, "name"},
        {"a=1", ERROR_BAD_FORMULA, "no event"},      {"icp", ERROR_UNKNOWN_METRIC, "Did you mean ipc"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(metric_list) metrics = {0};
        assert_fails(metric_list_add(&metrics, cases[i].text), cases[i].code, cases[i].fact);
    }
}

TEST(students_quantiles_are_those_of_the_tables)
{
    assert_float_equal(student_quantile(0.95, 1), 12.706, 0.01);
    assert_float_equal(student_quantile(0.95, 9), 2.262, 0.001);
    assert_float_equal(student_quantile(0.99, 4), 4.604, 0.002);
    assert_float_equal(student_quantile(0.95, 1e6), 1.96, 0.005);
}

/* Run times are skewed, and so are these. */
static struct moments simulate_runs(u64 *seed, double scale)
{
    struct moments runs = {0};
    for (int run = 0; run < 10; run++)
        moments_add(&runs, scale * (100 - 5 * log((double)(random_below(seed, 1000000) + 1) / 1e6)));
    return runs;
}

TEST(equal_commands_are_called_different_as_rarely_as_promised)
{
    enum { TRIALS = 2000 };
    u64 seed = 1;
    int false_alarms = 0;
    int misses = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct moments a = simulate_runs(&seed, 1);
        struct moments b = simulate_runs(&seed, 1);
        struct moments slower = simulate_runs(&seed, 3);
        struct interval difference = difference_of_means(&a, &b, 0.95);
        struct interval ratio = ratio_of_means(&a, &slower, 0.95);
        false_alarms += difference.low > 0 || difference.high < 0;
        misses += ratio.low > 3 || ratio.high < 3;
    }
    assert_in_range(false_alarms, TRIALS * 25 / 1000, TRIALS * 60 / 1000);
    assert_in_range(misses, TRIALS * 20 / 1000, TRIALS * 60 / 1000);
}
