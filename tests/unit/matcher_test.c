/* Entries and ends of calls, told hit by hit. */
#include "replay/calls/matcher.h"
#include "support/test.h"

enum { COST = 10, FAULTS = 1, CYCLES = 2, TID = 7, CALLER = 0x500 };

static const struct function_shape shape = {.function = 0};
static const struct function_shape go_shape = {.function = 1, .borders.is_of_go = true};
static const struct call_site entry = {.entered = &shape};
static const struct call_site ending = {.is_return = true};
static const struct call_site go_entry = {.entered = &go_shape, .is_of_go = true};
static const struct call_site go_ending = {.is_return = true, .is_of_go = true};

struct rig {
    struct call_matcher *matcher;
    struct output told; /* "outcome duration/own faults cycles; " for each call */
};

static void tell(void *context, const struct call *call)
{
    struct rig *rig = context;
    output_text(&rig->told, call_outcome_name(call->outcome));
    if (call_is_measured(call))
        output_format(&rig->told, " %llu/%llu %lld %lld", call->amounts[QUANTITY_TIME],
                      call->own_amounts[QUANTITY_TIME], (i64)call->amounts[FAULTS],
                      (i64)call->amounts[CYCLES]);
    output_text(&rig->told, "; ");
}

static void rig_init(struct rig *rig, bool reads_at_switches)
{
    struct matcher_settings settings = {
        .meters = {.quantity_count = 3, .is_counter[CYCLES] = true, .reads_at_switches = reads_at_switches},
        .costs[COST_OF_EMULATED] = {[QUANTITY_TIME] = COST, [CYCLES] = 1}};
    *rig = (struct rig){.matcher = call_matcher_create(&settings, (struct call_listener){rig, tell})};
}

static void rig_deinit(struct rig *rig)
{
    call_matcher_destroy(rig->matcher);
    output_deinit(&rig->told);
}

static struct group_reading cycles_on(u32 cpu, u64 cycles)
{
    return (struct group_reading){.cpu = cpu, .count = 1, .counters = {{CYCLES, cycles}}};
}

/* On CPU 0, which counts a cycle in each nanosecond. */
static struct probe_hit hit_at(const struct call_site *site, u64 time, u64 stack_pointer)
{
    return (struct probe_hit){.site = site,
                              .time = time,
                              .pid = TID,
                              .tid = TID,
                              .stack_pointer = stack_pointer,
                              .return_address = CALLER,
                              .reading = cycles_on(0, time)};
}

static void hit(struct rig *rig, const struct call_site *site, u64 time, u64 stack_pointer)
{
    struct probe_hit made = hit_at(site, time, stack_pointer);
    call_matcher_take_hit(rig->matcher, &made);
}

TEST(the_probes_of_inner_calls_are_taken_out_too_and_recursion_counts_once)
{
    SCOPED(rig) rig;
    rig_init(&rig, false);
    hit(&rig, &entry, 100, 0x900);
    call_matcher_take_occurrences(rig.matcher, TID, FAULTS, 2);
    hit(&rig, &entry, 200, 0x800);
    call_matcher_take_occurrences(rig.matcher, TID, FAULTS, 3);
    call_matcher_take_occurrences(rig.matcher, TID + 1, FAULTS, 50);
    hit(&rig, &ending, 300, 0x800);
    hit(&rig, &ending, 1000, 0x900);
    assert_string_equal(output_peek(&rig.told), "returned 90/90 3 99; returned 870/780 5 897; ");
}

TEST(inner_calls_stay_in_the_total_when_the_outer_one_never_returns)
{
    SCOPED(rig) rig;
    rig_init(&rig, false);
    hit(&rig, &entry, 100, 0x900);
    hit(&rig, &entry, 200, 0x800);
    hit(&rig, &ending, 300, 0x800);
    hit(&rig, &entry, 5000, 0x900);
    hit(&rig, &ending, 5100, 0x900);
    hit(&rig, &ending, 6000, 0x700);
    hit(&rig, &entry, 7000, 0x900);
    call_matcher_finish(rig.matcher, 8000);
    assert_string_equal(output_peek(&rig.told),
                        "returned 90/90 0 99; never-returned; returned 90/90 0 99; still-running; ");
}

TEST(a_return_to_another_caller_does_not_end_a_call_that_was_left)
{
    SCOPED(rig) rig;
    rig_init(&rig, false);
    hit(&rig, &entry, 100, 0x900);
    struct probe_hit other = hit_at(&ending, 9000, 0x900);
    other.return_address = CALLER + 8;
    call_matcher_take_hit(rig.matcher, &other);
    call_matcher_take_end(rig.matcher, TID, 9500, true);
    assert_string_equal(output_peek(&rig.told), "never-returned; ");
}

TEST(no_call_is_measured_across_a_gap)
{
    SCOPED(rig) rig;
    rig_init(&rig, false);
    call_matcher_expect_gap(rig.matcher, 150, 5000);
    hit(&rig, &entry, 100, 0x900);
    hit(&rig, &ending, 3000, 0x900);
    hit(&rig, &entry, 4000, 0x900);
    hit(&rig, &ending, 6000, 0x900);
    hit(&rig, &entry, 7000, 0x900);
    hit(&rig, &ending, 7100, 0x900);
    assert_string_equal(output_peek(&rig.told), "end-lost; end-lost; returned 90/90 0 99; ");
}

static const char *after_moving_and_back(struct rig *rig, bool reads_at_switches)
{
    hit(rig, &entry, 100, 0x900);
    struct group_reading on_leaving[] = {cycles_on(0, 150), cycles_on(1, 400)};
    for (u32 cpu = 0; cpu < 2; cpu++) {
        if (reads_at_switches)
            call_matcher_take_reading(rig->matcher, TID, 200 + cpu, &on_leaving[cpu]);
        else
            call_matcher_take_cpu(rig->matcher, TID, 1 - cpu);
    }
    struct probe_hit back = hit_at(&ending, 1000, 0x900);
    back.reading = cycles_on(0, 170);
    call_matcher_take_hit(rig->matcher, &back);
    return output_peek(&rig->told);
}

TEST(a_counter_is_known_across_cpus_only_if_it_is_read_at_each_switch)
{
    SCOPED(rig) reading;
    SCOPED(rig) not_reading;
    rig_init(&reading, true);
    rig_init(&not_reading, false);
    assert_string_equal(after_moving_and_back(&reading, true), "returned 890/890 0 469; ");
    assert_string_equal(after_moving_and_back(&not_reading, false), "returned 890/890 0 -1; ");
}

TEST(a_goroutine_can_end_a_call_on_another_stack_and_thread)
{
    SCOPED(rig) rig;
    rig_init(&rig, false);
    struct probe_hit hits[] = {hit_at(&go_entry, 100, 0xc000100f00), hit_at(&go_entry, 200, 0xc000200f00),
                               hit_at(&go_ending, 1000, 0xc000801f00)};
    hits[0].goroutine = hits[2].goroutine = 0xc000001000;
    hits[1].goroutine = 0xc000002000;
    hits[2].tid = TID + 1;
    for (size_t i = 0; i < COUNT_OF(hits); i++)
        call_matcher_take_hit(rig.matcher, &hits[i]);
    assert_string_equal(output_peek(&rig.told), "returned 890/890 -1 -1; ");
}

TEST(a_hit_that_comes_again_after_preemption_counts_once)
{
    SCOPED(rig) rig;
    rig_init(&rig, false);
    /* The two frames are 2 KiB apart, and so look alike. */
    const struct {
        const struct call_site *site;
        u64 stack_pointer;
        u64 registers;
    } steps[] = {{&go_entry, 0x1f00, 1},  {&go_entry, 0x1700, 2},  {&go_entry, 0x1700, 2},
                 {&go_ending, 0x1700, 3}, {&go_ending, 0x1700, 3}, {&go_ending, 0x1f00, 4}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct probe_hit hit = hit_at(steps[i].site, 1000 * (i + 1), steps[i].stack_pointer);
        hit.registers = steps[i].registers;
        call_matcher_take_hit(rig.matcher, &hit);
    }
    assert_string_equal(output_peek(&rig.told), "returned 1980/1980 0 1998; returned 4950/2970 0 4995; ");
}
