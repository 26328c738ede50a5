/* compare's gate and its baselines, on made-up counts of hardware events. */
#include "../fuzz/targets.h"
#include "commands/compare/baseline_file.h"
#include "support/recordings.h"
#include "support/test.h"
#include "views/counts/gate.h"

enum { WHOLE_TIME = 100, RUNS = 3 };

/* The same in every run of a command. */
struct made_up_run {
    u64 cycles;
    u64 instructions;
    u64 running;
};

static void add_runs(struct comparison *comparison, size_t command, const char *event_names,
                     struct made_up_run run)
{
    SCOPED(event_list) events = {0};
    made_up_events(&events, event_names);
    SCOPED(metric_list) metrics = {0};
    assert_ok(metric_list_add(&metrics, "ipc,cpi"));
    SCOPED(reading) reading = {.duration = WHOLE_TIME};
    const u64 counts[] = {run.cycles, run.instructions};
    for (u32 event = 0; event < COUNT_OF(counts); event++)
        vector_push(&reading, (struct counter_value){.event = event,
                                                     .tid = -1,
                                                     .count = {counts[event], WHOLE_TIME, run.running}});
    const struct stat_setup setup = {.events = &events, .aggregation = AGGREGATE_ALL};
    SCOPED(count_table) table;
    count_table_init(&table, &setup, &metrics, &reading, 1);
    for (int i = 0; i < RUNS; i++)
        comparison_add_run(comparison, command, &table, 0);
}

/* The text of a baseline with two commands, for the caller to free. */
static char *baseline_of(const char *events, struct made_up_run old, struct made_up_run new)
{
    SCOPED(comparison) comparison = {0};
    comparison_add_command(&comparison, "old", 0);
    comparison_add_command(&comparison, "new", 0);
    add_runs(&comparison, 0, events, old);
    add_runs(&comparison, 1, events, new);
    SCOPED(output) text = {0};
    assert_ok(baseline_write(&comparison, &(struct circumstances){.has_shell = false}, &text));
    return output_take(&text);
}

/* The old runs pass through a file. */
static enum gate_outcome outcome_for(const char *name, const char *old_events, struct made_up_run old,
                                     struct made_up_run new)
{
    AUTO_FREE char *text = baseline_of(old_events, old, old);
    SCOPED(baseline) baseline = {0};
    assert_ok(baseline_read(scratch_write_text("baseline", text), &baseline));
    struct benchmark benchmark = {.label = (char[]){"old"}};
    SCOPED(comparison) comparison = {.confidence = 0.95};
    assert_ok(
        baseline_pair(&baseline, &(struct benchmark_list){.items = &benchmark, .count = 1}, &comparison));
    add_runs(&comparison, 1, "{cycles,instructions}", new);
    baseline_add_runs(&baseline, &comparison, NULL);

    SCOPED(gate) gate = {.limit = 10};
    text_list_add(&gate.names, name);
    assert_ok(gate_check_names(&gate, &comparison));
    SCOPED(gate_verdict) verdict;
    gate_verdict_init(&verdict, &gate, &comparison);
    return gate_verdict_outcome(&verdict);
}

static const struct made_up_run quick = {1000, 2000, WHOLE_TIME};
static const struct made_up_run slow = {2000, 2000, WHOLE_TIME};
static const struct made_up_run rotated = {500, 1000, WHOLE_TIME / 2};

TEST(lower_ipc_is_the_regression_and_so_is_higher_cpi)
{
    static const char *const names[] = {"ipc", "cpi", "cycles"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_int_equal(outcome_for(names[i], "{cycles,instructions}", quick, slow), GATE_FAILED);
        assert_int_equal(outcome_for(names[i], "{cycles,instructions}", slow, quick), GATE_PASSED);
    }
    assert_int_equal(outcome_for("instructions", "{cycles,instructions}", quick, slow), GATE_PASSED);
}

TEST(a_baseline_keeps_the_verdicts_of_the_together_rule)
{
    assert_int_equal(outcome_for("cycles", "{cycles,instructions}", rotated, slow), GATE_CANNOT_JUDGE);
    assert_int_equal(outcome_for("ipc", "{cycles,instructions}", rotated, slow), GATE_FAILED);
    assert_int_equal(outcome_for("ipc", "cycles,instructions", rotated, slow), GATE_CANNOT_JUDGE);
}

/* What it checks is that the sanitizers, and the time limit, have nothing to say. */
TEST(a_mutated_baseline_does_no_harm)
{
    static const char likely[] = "0123456789-e.,\"[]{} ";
    AUTO_FREE char *text = baseline_of("cycles,instructions", quick, rotated);
    size_t size = strlen(text);
    u64 seed = 1;
    for (int round = 0; round < 1000; round++) {
        AUTO_FREE u8 *bytes = memory_copy(text, size);
        bytes[random_below(&seed, size)] = (u8)likely[random_below(&seed, sizeof likely)];
        fuzz_target_named("baseline")->run((struct span){bytes, size});
    }
}
