/* Part 8 of the together rule, and what a file keeps of the metrics that it was made with. */
#include "events/metrics/together.h"
#include "perfdata/features/metrics.h"
#include "support/recordings.h"
#include "support/test.h"

#define TWO_GROUPS "{cycles,instructions,r1},{cycles,instructions,r2}"

struct measurement {
    struct event_list events;
    struct metric_list metrics;
    struct evidence evidence;
    struct binding_list bindings;
};

static void measurement_deinit(struct measurement *measurement)
{
    binding_list_deinit(&measurement->bindings);
    metric_list_deinit(&measurement->metrics);
    event_list_deinit(&measurement->events);
}

static void prepare(struct measurement *measurement, const char *events, const struct count *counts,
                    const char *metric)
{
    *measurement = (struct measurement){0};
    made_up_events(&measurement->events, events);
    assert_ok(metric_list_add(&measurement->metrics, metric));
    measurement->metrics.items[0].fits_no_group = true;
    measurement->evidence =
        (struct evidence){.events = &measurement->events, .counts = counts, .duration = 8};
}

static const struct binding *evaluate(struct measurement *measurement)
{
    binding_list_init(&measurement->bindings, &measurement->metrics, &measurement->evidence);
    binding_list_evaluate(&measurement->bindings, &measurement->evidence);
    return &measurement->bindings.items[0];
}

/* The second group ran as long as the first, but at twice the clock rate: scaling by time would give 1. */
static const struct count like_work[] = {{1000, 8, 4}, {2000, 8, 4}, {100, 8, 4}, {2000, 8, 4},
                                         {4040, 8, 4}, {100, 8, 4},  {30, 8, 8}};

TEST(each_event_is_taken_relative_to_the_cycles_of_its_own_group)
{
    SCOPED(measurement) measurement;
    prepare(&measurement, TWO_GROUPS, like_work, "x=r1 / r2");
    const struct binding *binding = evaluate(&measurement);
    assert_true(binding_is_estimate(binding));
    assert_float_equal(binding->value, 2, 1e-9);
}

/* 0.1 and 0.05 for each of 3000 cycles, which is the mean of the groups' estimates. */
TEST(an_event_that_ran_throughout_needs_no_anchor)
{
    SCOPED(measurement) measurement;
    prepare(&measurement, TWO_GROUPS ",faults", like_work, "x=(r1 + r2) / faults");
    assert_float_equal(evaluate(&measurement)->value, 15, 1e-9);
}

TEST(an_anchor_may_be_an_operand)
{
    SCOPED(measurement) measurement;
    prepare(&measurement, TWO_GROUPS, like_work, "x=(r1 + r2) / cycles");
    assert_float_equal(evaluate(&measurement)->value, 0.15, 1e-9);
}

TEST(groups_that_saw_different_work_are_not_bridged)
{
    static const struct count counts[] = {{1000, 8, 4}, {500, 8, 4},  {100, 8, 4},
                                          {1000, 8, 4}, {3000, 8, 4}, {100, 8, 4}};
    SCOPED(measurement) measurement;
    prepare(&measurement, TWO_GROUPS, counts, "x=r1 / r2");
    const struct binding *binding = evaluate(&measurement);
    assert_contains(binding->withheld, "saw different work (IPC 0.50 to 3.00); use --no-multiplex");
    assert_false(binding_is_estimate(binding));
}

TEST(runs_are_bridged_as_groups_are)
{
    static const struct count counts[] = {{1000, 8, 8}, {2000, 8, 8}, {100, 8, 8},
                                          {2000, 8, 8}, {4000, 8, 8}, {100, 8, 8}};
    SCOPED(measurement) measurement;
    prepare(&measurement, TWO_GROUPS, counts, "x=r1 / r2");
    FOR_EACH_MEMBER (event, &measurement.events, 1)
        event->pass = 1;
    const struct binding *binding = evaluate(&measurement);
    assert_true(binding_is_estimate(binding));
    assert_float_equal(binding->value, 2, 1e-9);
}

TEST(a_formula_that_fits_in_one_group_is_never_bridged)
{
    SCOPED(measurement) measurement;
    prepare(&measurement, TWO_GROUPS, like_work, "x=r1 / r2");
    measurement.metrics.items[0].fits_no_group = false;
    assert_contains(evaluate(&measurement)->withheld, "use --group r1,r2");
}

TEST(every_rotated_event_needs_its_anchors)
{
    SCOPED(measurement) measurement;
    prepare(&measurement, "{cycles,instructions,r1},{cycles,r3,r2}", like_work, "x=r1 / r2");
    assert_contains(evaluate(&measurement)->withheld, "r2 has no cycles and instructions beside it");
}

TEST(a_row_is_bridged_by_its_own_samples_of_the_anchors)
{
    SCOPED(measurement) measurement;
    prepare(&measurement, TWO_GROUPS, like_work, "x=r1 / r2");
    struct id_list all = {.items = (u32[]){0, 1, 2, 3, 4, 5}, .count = 6};
    measurement.evidence.among = &all;
    measurement.evidence.duration = 0;
    binding_list_init(&measurement.bindings, &measurement.metrics, &measurement.evidence);
    struct sampled sampled[] = {{100, 1000, 1e4}, {0}, {60, 600, 6e3}, {300, 3000, 3e4}, {0}, {30, 300, 3e3}};
    struct row_evidence row = {.events = sampled};
    struct estimate estimate =
        binding_estimate(measurement.bindings.items, &measurement.evidence, &row, &row);
    assert_true(estimate.is_bridged);
    assert_float_equal(estimate.value, 6, 1e-9);

    sampled[0] = (struct sampled){5, 50, 500};
    estimate = binding_estimate(measurement.bindings.items, &measurement.evidence, &row, &row);
    assert_string_equal(estimate.brief, "few");
}

static const struct metric_definition table[] = {
    {"Whole", "r1 / r3 if #made_up else r4", .is_share = true, .decimals = 1, .other_name = "tma_whole",
     .groups = "L1", .threshold = "Whole > 0.2", .origin = "a.json"},
    {"Part", "Whole * r2 / r1", "per turn", "Text", .scale = 100, .groups = "L2;Deep",
     .threshold = "Part > 0.01 & tma_whole > 0.2", .origin = "a.json"},
};

static void add_table(struct metric_list *metrics)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        dictionary_add_recorded(&metrics->dictionary, &table[i]);
    dictionary_add_constant(&metrics->dictionary, "#made_up", 1);
}

static enum threshold_verdict verdict_on_part(u64 first_count, bool with_what_it_needs)
{
    SCOPED(measurement) measurement = {0};
    add_table(&measurement.metrics);
    assert_ok(metric_list_add(&measurement.metrics, "deep"));
    if (with_what_it_needs)
        metric_list_add_for_thresholds(&measurement.metrics);
    made_up_events(&measurement.events, "{r1,r2,r3}");
    const struct count counts[] = {{first_count, 8, 8}, {2, 8, 8}, {100, 8, 8}};
    measurement.evidence = (struct evidence){.events = &measurement.events, .counts = counts, .duration = 8};
    const struct binding *part = evaluate(&measurement);
    assert_float_equal(part->value, 2, 1e-9);
    return part->threshold;
}

TEST(a_threshold_is_judged_on_the_values_of_the_metrics_that_it_names)
{
    assert_int_equal(verdict_on_part(30, true), THRESHOLD_PASSED);
    assert_int_equal(verdict_on_part(10, true), THRESHOLD_KEPT);
    assert_int_equal(verdict_on_part(30, false), THRESHOLD_UNKNOWN);
}

TEST(a_file_carries_its_formulas_and_constants)
{
    SCOPED(metric_list) written = {0};
    add_table(&written);
    assert_ok(metric_list_add(&written, "PART"));
    written.items[0].fits_no_group = true;
    SCOPED(description) description = {0};
    describe_metrics(&description, &written);

    struct cursor pairs =
        cursor_over(description.bodies[FEATURE_COHORT].bytes, description.bodies[FEATURE_COHORT].size, 0);
    struct recording recording = {.name = (char[]){"file"}};
    recording.features[FEATURE_COHORT] = pairs;
    SCOPED(metric_list) read = {0};
    assert_ok(metric_list_ask(&read, "tma_whole"));
    feature_add_metrics(&recording, &read, NULL);
    assert_ok(metric_list_resolve(&read, NULL));

    assert_true(metric_is_share(metric_list_find(&read, "tma_whole")));
    const struct metric *part = metric_list_find(&read, "part");
    assert_string_equal(part->label, "per turn  PART");
    assert_true(part->fits_no_group);
    assert_float_equal(formula_evaluate(&part->formula, (const double[]){30, 100, 2}, NULL).value, 2, 1e-9);
    assert_fails(metric_list_add(&read, "x=cs * #num_cpus"), ERROR_BAD_FORMULA,
                 "does not say what #num_cpus");
}
