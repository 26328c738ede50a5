/* Part 7 of the together rule: the periods of an event's samples must come near its counted total. */
#include "base/threads/parallel.h"
#include "events/metrics/together.h"
#include "support/recordings.h"
#include "support/samples.h"
#include "support/test.h"

#define IPC "report --stdio --no-children -g none -F ipc,sym"

enum { PERIOD = 1000, TIME = 1000 };

/* What is known of the first event of a group of two. The second is always in order. */
struct known {
    const char *events; /* "{cycles,instructions}" */
    u64 period;         /* PERIOD */
    u64 samples;
    u64 counted;
    u64 new_threads;
    u64 lost;
    bool is_frequency;
    bool is_live;
};

/* The reason why a metric of the two is withheld, or "given". */
static char *verdict(struct known known)
{
    SCOPED(event_list) events = {0};
    made_up_events(&events, known.events ? known.events : "{cycles,instructions}");
    u64 period = known.period ? known.period : PERIOD;
    struct event *first = &events.events.items[0];
    first->attr.freq = known.is_frequency;
    first->attr.sample_period = period;
    events.events.items[1].attr.sample_period = 1;

    SCOPED(metric_list) metrics = {0};
    AUTO_FREE char *formula = text_format("m=%s / %s", events.events.items[1].name, first->name);
    assert_ok(metric_list_add(&metrics, formula));
    struct sample_sum each[] = {{known.samples, known.samples * period, period, 1, 1}, {7, 7, 1, 1, 1}};
    struct sample_sum_list sample_sums = {
        .items = each, .count = COUNT_OF(each), .new_threads = known.new_threads, .is_live = known.is_live};
    const struct count counts[] = {{known.counted, TIME, TIME}, {7, TIME, TIME}};
    struct evidence evidence = {
        .events = &events, .counts = counts, .sample_sums = &sample_sums, .lost_samples = known.lost};
    SCOPED(binding_list) bindings;
    binding_list_init(&bindings, &metrics, &evidence);
    return text_copy(bindings.items[0].withheld ? bindings.items[0].withheld : "given");
}

TEST(a_count_may_differ_from_its_samples_only_by_what_can_be_explained)
{
    static const struct {
        struct known known;
        const char *expected;
    } cases[] = {
        {{.samples = 100, .counted = 100000}, "given"},
        {{.samples = 90, .counted = 100000}, "given"},
        {{.samples = 88, .counted = 100000}, "cycles add up to 88000, but it counted 100000"},
        {{.samples = 110, .counted = 100000}, "given"},
        {{.samples = 111, .counted = 100000}, "add up to 111000"},
        {{.samples = 0, .counted = 999}, "given"},
        {{.samples = 0, .counted = 2000}, "add up to 0"},
        {{.samples = 50, .counted = 100000, .new_threads = 40}, "given"},
        {{.samples = 50, .counted = 100000, .new_threads = 30}, "longer period"},
        {{.samples = 50, .counted = 100000, .lost = 40}, "given"},
        {{.samples = 50, .counted = 100000, .lost = 30}, "longer period"},
        {{.samples = 200, .counted = 100000, .lost = 500}, "add up to 200000"},
        {{.samples = 50, .counted = 100000, .is_frequency = true}, "such as period=2000"},
        {{.samples = 2, .counted = 1100, .is_frequency = true}, "given"},
        {{.samples = 200, .counted = 100000, .is_live = true}, "given"},
        {{.samples = 50, .counted = 100000, .is_live = true}, "add up to 50000"},
        {{"{cpu-clock,faults}", 100000, .samples = 76, .counted = 10000000}, "given"},
        {{"{cpu-clock,faults}", 100000, .samples = 70, .counted = 10000000}, "add up to 7000000"},
        {{"{cpu-clock:u,faults}", 100000, .samples = 10, .counted = 10000000}, "given"},
        {{"{cpu-clock:u,faults}", 1000, .samples = 1000, .counted = 10000000}, "add up to 1000000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = verdict(cases[i].known);
        assert_contains(text, cases[i].expected);
    }
}

/* 4000 cycles and 6000 instructions, half of each in another thread. */
static struct samples *two_threads(void)
{
    struct samples *samples = samples_create("{cycles,instructions}");
    samples_name_thread(samples, 101, "other");
    samples_add(samples, "work", .event = 0, .times = 2000);
    samples_add(samples, "work", .event = 1, .times = 3000);
    samples_add(samples, "work", .event = 0, .times = 2000, .tid = 101);
    samples_add(samples, "work", .event = 1, .times = 3000, .tid = 101);
    return samples;
}

static void count(struct samples *samples, u64 cycles, u64 instructions)
{
    samples_count(samples, 0, (struct count){cycles, TIME, TIME});
    samples_count(samples, 1, (struct count){instructions, TIME, TIME});
}

TEST(a_report_withholds_the_metric_until_losses_explain_the_difference)
{
    AUTO(samples) samples = two_threads();
    assert_string_equal(samples_rows(samples, IPC), "1.500 [.] work\n");
    count(samples, 4000, 12000);
    assert_string_equal(samples_rows(samples, IPC), "[.] work\n");
    assert_contains(samples_show(samples, IPC), "instructions add up to 6000, but it counted 12000");
    samples_lose(samples, 6000);
    assert_string_equal(samples_rows(samples, IPC), "1.500 [.] work\n");
}

TEST(samples_that_a_filter_leaves_out_are_still_in_the_account)
{
    AUTO(samples) samples = two_threads();
    count(samples, 4000, 6000);
    assert_string_equal(samples_rows(samples, IPC " --comms other"), "1.500 [.] work\n");
    assert_string_equal(samples_rows(samples, IPC " --tid 100"), "1.500 [.] work\n");
    assert_string_equal(samples_rows(samples, IPC " --time 1.0,1.0050005"), "1.500 [.] work\n");
}

TEST(both_parts_of_a_large_recording_are_in_the_account)
{
    AUTO(samples) samples = two_threads();
    count(samples, 4000, 6000);
    parallel_set_smallest_to_cut(1024);
    assert_string_equal(samples_rows(samples, IPC), "1.500 [.] work\n");
    count(samples, 8000, 6000);
    assert_contains(samples_show(samples, IPC), "cycles add up to 4000, but it counted 8000");
}

TEST(a_kind_of_core_whose_samples_fall_short_spoils_its_own_metric_and_the_sum)
{
    AUTO(samples) samples = samples_create("{cycles,instructions},{cycles,instructions}");
    samples_rename_events(samples,
                          "cpu_core/cycles/ cpu_core/instructions/ cpu_atom/cycles/ cpu_atom/instructions/");
    static const u64 counted[] = {100, 200, 900, 400};
    for (u32 event = 0; event < COUNT_OF(counted); event++) {
        samples_add(samples, "work", .event = event, .times = 100 * (event + 1));
        samples_count(samples, event, (struct count){counted[event], TIME, TIME});
    }
    assert_string_equal(samples_rows(samples, IPC), "2.000 [.] work\n[.] work\n");
    assert_contains(samples_show(samples, IPC " --hybrid-merge"), "add up to 400, but it counted 1000");
}
