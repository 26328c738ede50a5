/* Top-down on machines that no guest has, from known counts, and the choice of a bottleneck. The expected
 * shares were worked out from the vendors' published formulas. */
#include "events/metrics/topdown/tree.h"
#include "support/recordings.h"
#include "support/test.h"

#include <math.h>

#define NEOVERSE_N1 "0x00000000413fd0c1"
#define NEOVERSE_V1 "0x00000000411fd401"
#define NEOVERSE_V2 "0x00000000410fd4f0"
#define ZEN_5 "AuthenticAMD-26-2-1"
#define SKYLAKE "GenuineIntel-6-55-4"

static void write_in_machine(const char *machine, const char *path, const char *text)
{
    AUTO_FREE char *whole = text_format("%s/%s", machine, path);
    scratch_write_text(whole, text);
}

static void make_up_machine(const char *cpu, bool has_smt)
{
    bool is_arm = text_after(cpu, "0x");
    write_in_machine(cpu, "devices/system/cpu/online", "0");
    write_in_machine(cpu, "devices/system/cpu/smt/active", has_smt ? "1" : "0");
    if (is_arm) {
        write_in_machine(cpu, "devices/system/cpu/cpu0/regs/identification/midr_el1", cpu);
        write_in_machine(cpu, "bus/event_source/devices/armv8_pmuv3_0/type", "8");
        write_in_machine(cpu, "bus/event_source/devices/armv8_pmuv3_0/cpus", "0");
    } else {
        write_in_machine(cpu, "devices/system/cpu/cpuid", cpu);
        write_in_machine(cpu, "bus/event_source/devices/cpu/type", "4");
    }
    setenv("COHORT_SYSFS", scratch_path(cpu), 1);
    setenv("COHORT_TABLES", scratch_path("no-tables"), 1);
}

static struct error *ask_for_tree(struct metric_list *metrics, u32 level)
{
    metrics->topdown = (struct topdown_request){.standing = TOPDOWN_ALONE, .level = level};
    return metric_list_resolve(metrics, NULL);
}

/* A count is known by its encoding, so a wrong encoding finds none. */
struct known {
    u64 config;
    u64 count;
};

enum { CYCLES = PERF_COUNT_HW_CPU_CYCLES };

struct measurement {
    struct metric_list metrics;
    struct event_list events;
    VECTOR(struct count) counts;
    struct binding_list bindings;
    struct topdown_forest forest;
};

static void measurement_deinit(struct measurement *measurement)
{
    topdown_forest_deinit(&measurement->forest);
    binding_list_deinit(&measurement->bindings);
    vector_deinit(&measurement->counts);
    event_list_deinit(&measurement->events);
    metric_list_deinit(&measurement->metrics);
}

static u64 count_of(const struct known *counts, const struct event *event)
{
    const struct known *known = counts;
    while (known->count && known->config != event->attr.config)
        known++;
    if (!known->count)
        fail_msg("%s has the unknown encoding %llx", event->name, event->attr.config);
    return known->count;
}

/* Each event runs all the time, in a group of its own. */
static void measure(struct measurement *measurement, u32 level, const struct known *counts)
{
    *measurement = (struct measurement){0};
    assert_ok(ask_for_tree(&measurement->metrics, level));
    SCOPED(text_list) names = {0};
    FOR_EACH (metric, &measurement->metrics)
        FOR_EACH (operand, &metric->formula.operands)
            if (!text_list_contains(&names, *operand))
                text_list_add(&names, *operand);
    AUTO_FREE char *list = text_list_join(&names, ",");
    made_up_events(&measurement->events, list);
    FOR_EACH (event, &measurement->events.events)
        vector_push(&measurement->counts, (struct count){count_of(counts, event), 8, 8});
    struct evidence evidence = {
        .events = &measurement->events, .counts = measurement->counts.items, .duration = 8};
    binding_list_init(&measurement->bindings, &measurement->metrics, &evidence);
    binding_list_evaluate(&measurement->bindings, &evidence);
    topdown_forest_init(&measurement->forest, &measurement->bindings, &measurement->events);
    assert_int_equal(measurement->forest.count, 1);
}

/* `wanted` is as in "retiring=30.0 ...", in percent and in the order of the tree. */
static void assert_shares(const struct measurement *measurement, const char *wanted)
{
    SCOPED(text_list) shares = {0};
    FOR_EACH (node, &measurement->forest.items[0]) {
        const struct binding *binding = &measurement->bindings.items[node->binding];
        vector_push(&shares, text_format("%s=%.1f", binding->metric->name, 100 * binding->value));
    }
    AUTO_FREE char *all = text_list_join(&shares, " ");
    assert_string_equal(all, wanted);
}

static const char *name_of(const struct measurement *measurement, const struct topdown_node *node)
{
    return node ? measurement->bindings.items[node->binding].metric->name : "none";
}

static const char *bottleneck_of(const struct measurement *measurement)
{
    return name_of(measurement,
                   topdown_bottleneck_of_counts(measurement->forest.items, &measurement->bindings));
}

/* Of 8000 slots, 4800 stalled: 1600 in the front end and 3200 in the back end. Nine in ten operations
 * retired. */
static const struct known neoverse_counts[] = {
    {CYCLES, 1000}, {0x3f, 4800}, {0x3e, 1600}, {0x3d, 3200}, {0x3b, 3000},
    {0x3a, 2700},   {0x10, 10},   {0x23, 150},  {0x24, 420},  {0},
};

TEST(neoverse_v1_charges_all_recovery_to_the_front_end)
{
    make_up_machine(NEOVERSE_V1, false);
    SCOPED(measurement) measurement;
    measure(&measurement, 1, neoverse_counts);
    assert_shares(&measurement, "retiring=36.0 bad-speculation=8.0 frontend-bound=16.0 backend-bound=40.0");
    assert_string_equal(bottleneck_of(&measurement), "backend-bound");
}

TEST(neoverse_v2_charges_most_recovery_to_the_back_end)
{
    make_up_machine(NEOVERSE_V2, false);
    SCOPED(measurement) measurement;
    measure(&measurement, 1, neoverse_counts);
    assert_shares(&measurement, "retiring=36.0 bad-speculation=8.0 frontend-bound=19.0 backend-bound=37.0");
}

TEST(neoverse_n1_has_two_stall_ratios_which_need_not_add_up)
{
    make_up_machine(NEOVERSE_N1, false);
    SCOPED(measurement) measurement;
    measure(&measurement, 1, neoverse_counts);
    assert_shares(&measurement, "frontend-stalled-cycles=15.0 backend-stalled-cycles=42.0");
    assert_string_equal(bottleneck_of(&measurement), "backend-stalled-cycles");

    SCOPED(metric_list) metrics = {0};
    assert_fails(metric_list_add(&metrics, "retiring"), ERROR_NO_TOPDOWN, "has no retiring");
}

TEST(arm_has_no_second_level)
{
    make_up_machine(NEOVERSE_V2, false);
    SCOPED(metric_list) metrics = {0};
    assert_fails(ask_for_tree(&metrics, 2), ERROR_NO_TOPDOWN, "ends at level 1");
}

static const struct known zen_5_counts[] = {
    {CYCLES, 1000},      {0xc1, 2000},       {0x7aa, 2800}, {0x1000001a0, 1600},
    {0x100001ea0, 2400}, {0x1000000c2, 400}, {0xc3, 30},    {0x19f, 10},
    {0x1080001a0, 150},  {0x2d6, 500},       {0xa2d6, 100}, {0},
};

TEST(zen_5_has_eight_slots_and_gives_the_other_thread_the_rest)
{
    make_up_machine(ZEN_5, true);
    SCOPED(measurement) measurement;
    measure(&measurement, 2, zen_5_counts);
    assert_shares(&measurement, "retiring=25.0 light-operations=20.0 heavy-operations=5.0 "
                                "bad-speculation=10.0 branch-mispredicts=7.5 machine-clears=2.5 "
                                "frontend-bound=20.0 fetch-latency=15.0 fetch-bandwidth=5.0 "
                                "backend-bound=30.0 memory-bound=6.0 core-bound=24.0 smt-contention=15.0");
    assert_string_equal(bottleneck_of(&measurement), "core-bound");
}

TEST(shares_of_several_groups_that_do_not_add_up_name_no_bottleneck)
{
    make_up_machine(ZEN_5, false);
    SCOPED(measurement) measurement;
    measure(&measurement, 1, zen_5_counts);
    assert_shares(&measurement, "retiring=25.0 bad-speculation=10.0 frontend-bound=20.0 backend-bound=30.0");
    assert_true(topdown_parts_are_at_odds(measurement.forest.items, &measurement.bindings, NO_ID));
    assert_string_equal(bottleneck_of(&measurement), "none");
}

/* The thread was alone a quarter of the time, so it had 2.5 slots in a cycle. */
TEST(skylake_shares_its_slots_with_the_other_thread)
{
    static const struct known counts[] = {{CYCLES, 1000}, {0x23c, 10}, {0x13c, 40},  {0x2c2, 1000},
                                          {0x10e, 1150},  {0x10d, 25}, {0x19c, 500}, {0}};
    make_up_machine(SKYLAKE, true);
    SCOPED(measurement) measurement;
    measure(&measurement, 1, counts);
    assert_shares(&measurement, "retiring=40.0 bad-speculation=10.0 frontend-bound=20.0 backend-bound=30.0");
}

TEST(crestmont_has_six_slots_and_skymont_eight)
{
    static const struct known crestmont[] = {{CYCLES, 1000}, {0x72, 2400}, {0x73, 600},
                                             {0x71, 1800},   {0x74, 1200}, {0}};
    static const struct known skymont[] = {{CYCLES, 1000}, {0x2c2, 3200}, {0x73, 800},
                                           {0x19c, 2400},  {0x2a4, 1600}, {0}};
    const struct {
        const char *cpu;
        const struct known *counts;
    } cases[] = {{"GenuineIntel-6-AF-3", crestmont}, {"GenuineIntel-6-DD-0", skymont}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        make_up_machine(cases[i].cpu, false);
        SCOPED(measurement) measurement;
        measure(&measurement, 1, cases[i].counts);
        assert_shares(&measurement,
                      "retiring=40.0 bad-speculation=10.0 frontend-bound=30.0 backend-bound=20.0");
    }
}

TEST(a_cpu_with_no_method_is_named_with_what_is_nearest)
{
    const char *const cpus[] = {"AuthenticAMD-25-1-1", "GenuineIntel-6-3F-2", "0x00000000410fd083"};
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        make_up_machine(cpus[i], false);
        SCOPED(metric_list) tree = {0};
        assert_fails(ask_for_tree(&tree, 1), ERROR_NO_TOPDOWN, "The nearest is -M ipc,");
        SCOPED(metric_list) one = {0};
        assert_fails(metric_list_add(&one, "backend-bound"), ERROR_NO_TOPDOWN,
                     "no top-down method for this CPU");
    }
}

TEST(a_bottleneck_must_lead_by_more_than_the_errors)
{
    static const struct {
        double shares[4];
        double error;
        const char *bottleneck;
    } cases[] = {
        {{0.3, 0.1, 0.25, 0.35}, 0.06, "backend-bound"},   {{0.3, 0.1, 0.25, 0.35}, 0.08, "none"},
        {{0.6, 0.25, 0.1, 0.05}, 0.01, "bad-speculation"}, {{0.75, 0.02, 0.2, 0.03}, 0.01, "retiring"},
        {{0.75, 0.02, 0.2, 0.03}, 0.06, "frontend-bound"}, {{0.3, NAN, 0.1, 0.5}, 0.01, "none"},
        {{0.6, 0.01, 0.01, 0.09}, 0.01, "none"},
    };
    make_up_machine(NEOVERSE_V1, false);
    SCOPED(measurement) measurement;
    measure(&measurement, 1, neoverse_counts);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct estimate estimates[4];
        for (size_t part = 0; part < COUNT_OF(estimates); part++) {
            double share = cases[i].shares[part];
            estimates[part] =
                (struct estimate){share, cases[i].error, .withheld = isnan(share) ? WITHHELD_FOR_FEW : NULL};
        }
        const struct topdown_node *node = topdown_bottleneck(measurement.forest.items, estimates);
        assert_string_equal(name_of(&measurement, node), cases[i].bottleneck);
    }
}
