/* The together rule across merged recordings, and what counts as one setup. */
#include "base/text.h"
#include "events/identity.h"
#include "support/recordings.h"
#include "support/samples.h"
#include "support/test.h"

#include <stdio.h>

#define FLAT "report -g none --no-children --sort sym "
#define TWO_GROUPS "{cycles,instructions},{branches,branch-misses}"

enum { TIME = 1000 };

/* A recording of one function. */
struct host {
    u32 samples[MOST_MEMBERS];
    u64 running[MOST_MEMBERS]; /* of TIME; all of it if 0 */
    u64 unsampled[MOST_MEMBERS];
    bool has_no_totals;
    const char *names;
    u64 period; /* as the first event's attr has it: 1 */
};

static struct samples *record_on(const char *events, struct host host)
{
    struct samples *samples = samples_create(events);
    if (host.names)
        samples_rename_events(samples, host.names);
    samples_attr(samples, 0)->sample_period = MAX(host.period, 1);
    for (u32 event = 0; event < MOST_MEMBERS && host.samples[event]; event++) {
        samples_add(samples, "work", .event = event, .times = host.samples[event]);
        struct count count = {host.samples[event] + host.unsampled[event], TIME, host.running[event] ?: TIME};
        if (!host.has_no_totals)
            samples_count(samples, event, count);
    }
    return samples;
}

static char *show_in_order(const char *events, struct host first, struct host second, const char *command)
{
    AUTO(samples) merged = record_on(events, second);
    const char *symfs;
    const char *path = scratch_path("merged.data");
    assert_int_equal(rename(samples_write(merged, &symfs), path), 0);
    AUTO(samples) own = record_on(events, first);
    AUTO_FREE char *line = text_format("%s --merge %s", command, path);
    return text_copy(samples_show(own, line));
}

/* Which of the two comes first must make no difference. */
static char *show(const char *events, struct host a, struct host b, const char *command)
{
    AUTO_FREE char *reversed = show_in_order(events, b, a, command);
    char *shown = show_in_order(events, a, b, command);
    assert_string_equal(shown, reversed);
    return shown;
}

TEST(a_ratio_is_that_of_the_sums)
{
    AUTO_FREE char *shown = show("{cycles,instructions}", (struct host){.samples = {100, 300}},
                                 (struct host){.samples = {300, 300}}, FLAT "-F ipc,sym");
    assert_contains(shown, "\n1.500 [.] work\n");
}

TEST(a_ratio_across_groups_leaves_out_the_recordings_that_do_not_allow_it)
{
    static const struct host spoilt[] = {
        {.samples = {300, 300}, .running = {TIME / 2, TIME / 2}},
        {.samples = {300, 300}, .running = {TIME, TIME - 1}},
        {.samples = {300, 300}, .has_no_totals = true},
        {.samples = {300, 300}, .unsampled = {0, 900}},
    };
    for (size_t i = 0; i < COUNT_OF(spoilt); i++) {
        AUTO_FREE char *shown = show("cycles,instructions", (struct host){.samples = {100, 300}}, spoilt[i],
                                     FLAT "--group -F sample,ipc,sym");
        assert_contains(shown, "\n400 600 3.000 [.] work\n");
        assert_contains(shown, "metrics are from 1 of them");
    }
}

TEST(a_ratio_is_withheld_if_no_recording_allows_it)
{
    struct host rotated = {.samples = {100, 300}, .running = {TIME / 2, TIME / 2}};
    struct host unaccounted = {.samples = {300, 300}, .unsampled = {0, 900}};
    const struct host pairs[][2] = {{rotated, rotated}, {rotated, unaccounted}, {unaccounted, unaccounted}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        AUTO_FREE char *shown =
            show("cycles,instructions", pairs[i][0], pairs[i][1], FLAT "--group -F ipc,sym");
        assert_contains(shown, "ipc withheld");
        assert_contains(shown, "\n[.] work\n");
    }
}

TEST(a_ratio_within_a_group_uses_the_recordings_in_which_the_group_was_rotated)
{
    struct host idle = {.samples = {100, 300, 100, 50}};
    struct host busy = {.samples = {300, 300, 100, 50}, .running = {TIME / 2, TIME / 2, TIME / 2, TIME / 2}};
    AUTO_FREE char *shown = show(TWO_GROUPS, idle, busy, FLAT "-F ipc,sym");
    assert_contains(shown, "\n1.500 [.] work\n");
    assert_null(strstr(shown, "metrics are from"));
}

TEST(a_flaw_of_an_event_that_no_metric_uses_leaves_nothing_out)
{
    AUTO_FREE char *shown =
        show("{cycles,instructions,page-faults}", (struct host){.samples = {100, 300, 50}},
             (struct host){.samples = {300, 300, 50}, .unsampled = {0, 0, 900}}, FLAT "-F ipc,sym");
    assert_contains(shown, "\n1.500 [.] work\n");
}

/* Added up, the times of these two would seem to be nearly in balance. */
TEST(a_ratio_of_all_kinds_of_core_leaves_out_a_recording_that_favours_one)
{
    const char *names = "cpu_core/cycles/ cpu_core/instructions/ cpu_atom/cycles/ cpu_atom/instructions/";
    struct host even = {.samples = {100, 300, 300, 300}, .running = {500, 500, 500, 500}, .names = names};
    struct host lopsided = {.samples = {300, 900, 100, 100}, .running = {550, 550, 480, 480}, .names = names};
    AUTO_FREE char *shown =
        show("{cycles,instructions},{cycles,instructions}", even, lopsided, FLAT "--hybrid-merge -F ipc,sym");
    assert_contains(shown, "\n1.500 [.] work\n");
    assert_contains(shown, "metrics are from 1 of them");
}

TEST(two_rates_have_a_table_each_and_export_takes_either)
{
    struct host often = {.samples = {30}};
    struct host seldom = {.samples = {20}, .period = 2};
    AUTO_FREE char *shown = show("cycles", often, seldom, FLAT "-F sample,sym");
    assert_contains(shown, "Setup 1 of 2: 1 recording of cycles every 1,");
    assert_contains(shown, "\n30 [.] work\n");
    assert_contains(shown, "Setup 2 of 2: 1 recording of cycles every 2,");
    assert_contains(shown, "\n20 [.] work\n");
    AUTO_FREE char *second = show("cycles", often, seldom, "export --event 1");
    assert_contains(second, ";work 20\n");
}

static char *setup_of(const char *events, const char *cpu_model)
{
    SCOPED(event_list) list = {0};
    made_up_events(&list, events);
    SCOPED(output) text = {0};
    event_list_write_setup(&list, cpu_model, &text);
    return output_take(&text);
}

TEST(a_setup_is_what_was_measured_and_not_how_it_was_spelt)
{
    static const struct {
        const char *events[2];
        const char *other_model;
        bool is_one;
    } cases[] = {
        {{"cycles", "cpu-cycles"}, "A", true},
        {{"cycles", "cycles:pp"}, "B", true},
        {{"r3c", "r3c"}, "A", true},
        {{"mem:0x1000/8:w/name=writes/", "mem:0x2000/8:w/name=writes/"}, "B", true},
        {{"r3c", "r3c"}, "B", false},
        {{"r3c/name=mine/", "rc0/name=mine/"}, "A", false},
        {{"cycles/name=mine/", "instructions/name=mine/"}, "A", false},
        {{"cycles", "cycles:u"}, "A", false},
        {{"cycles/period=99/", "cycles/freq=99/"}, "A", false},
        {{"{cycles,instructions}", "cycles,instructions"}, "A", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *first = setup_of(cases[i].events[0], "A");
        AUTO_FREE char *second = setup_of(cases[i].events[1], cases[i].other_model);
        if (text_equal(first, second) != cases[i].is_one)
            fail_msg("%s and %s:\n%s%s", cases[i].events[0], cases[i].events[1], first, second);
    }
}
