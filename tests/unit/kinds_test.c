/* Recordings of a CPU with two kinds of core, few enough to add up by hand. */
#include "base/text.h"
#include "support/samples.h"
#include "support/test.h"

#define FLAT "report -g none --no-children --sort sym "
#define INTEL_GROUPS "cpu_core/cycles/ cpu_core/instructions/ cpu_atom/cycles/ cpu_atom/instructions/"

#define ON_BOTH "app;main;both 50\napp;main;large 10\napp;main;small 40\n"
#define ON_SECOND "app;main;both 20\napp;main;small 40\n"

static struct samples *cycles_named(const char *names)
{
    struct samples *samples = samples_create("cycles,cycles");
    samples_rename_events(samples, names);
    samples_add(samples, "main;both", .event = 0, .period = 30);
    samples_add(samples, "main;large", .event = 0, .period = 10);
    samples_add(samples, "main;both", .event = 1, .period = 20);
    samples_add(samples, "main;small", .event = 1, .period = 40);
    return samples;
}

/* The IPC of `work` is 3 on the first kind and 1 on the second, and 1.5 on both. */
static struct samples *ipc_of(const char *events)
{
    struct samples *samples = samples_create(events);
    samples_rename_events(samples, INTEL_GROUPS);
    static const u32 times[] = {100, 300, 300, 300};
    for (u32 event = 0; event < COUNT_OF(times); event++)
        samples_add(samples, "main;work", .event = event, .times = times[event]);
    return samples;
}

static void count_with_times(struct samples *samples, const u64 running[4])
{
    static const u64 values[] = {100, 300, 300, 300};
    for (u32 event = 0; event < COUNT_OF(values); event++)
        samples_count(samples, event, (struct count){values[event], 1000, running[event]});
}

TEST(an_export_adds_up_the_kinds_unless_one_is_chosen_however_they_are_spelt)
{
    static const struct {
        const char *names;
        const char *second;
    } cases[] = {
        {"cpu_core/cycles/ cpu_atom/cycles/", "cpu_atom/cycles/"},
        {"cpu_core/cycles/P cpu_atom/cycles/P", "cpu_atom/cycles/"},
        {"cpu_core/cycles:ppp/ cpu_atom/cycles:ppp/", "cpu_atom/cycles/"},
        {"cpu_core/cycles/u cpu_atom/cycles/u", "cpu_atom/cycles/u"},
        {"armv8_cortex_a72/cycles/ armv8_cortex_a53/cycles/", "armv8_cortex_a53/cycles/"},
        {"apple_firestorm_pmu/cycles/P apple_icestorm_pmu/cycles/P", "1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(samples) samples = cycles_named(cases[i].names);
        assert_string_equal(samples_rows(samples, "export"), ON_BOTH);
        assert_string_equal(samples_rows(samples, "export -e cycles"), ON_BOTH);
        AUTO_FREE char *command = text_format("export -e %s", cases[i].second);
        assert_string_equal(samples_rows(samples, command), ON_SECOND);
    }
}

TEST(events_of_one_name_have_their_kind_from_the_attr)
{
    AUTO(samples) samples = cycles_named("cycles/period=10/ cycles/period=10/");
    samples_attr(samples, 0)->config |= 400ULL << PERF_PMU_TYPE_SHIFT;
    samples_attr(samples, 1)->config |= 800ULL << PERF_PMU_TYPE_SHIFT;
    assert_string_equal(samples_rows(samples, "export -e cycles"), ON_BOTH);
    assert_string_equal(samples_rows(samples, "export -e pmu800/cycles/"), ON_SECOND);
}

TEST(events_that_differ_in_more_than_their_kind_are_not_added_up)
{
    static const char *const names[] = {"cpu_core/cycles/k cpu_atom/cycles/u",
                                        "cpu_core/cycles/ cpu_core/cycles/",
                                        "cpu_core/cycles/ cpu_atom/branches/"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO(samples) samples = cycles_named(names[i]);
        assert_string_equal(samples_rows(samples, "export -e cycles"),
                            "app;main;both 30\napp;main;large 10\n");
    }
}

TEST(the_only_core_pmu_of_an_arm_cpu_is_no_kind)
{
    AUTO(samples) samples = samples_create("{cycles,instructions}");
    samples_rename_events(samples, "armv8_pmuv3_0/cycles/ instructions");
    samples_add(samples, "work", .event = 0, .times = 50);
    samples_add(samples, "work", .event = 1, .times = 100);
    assert_string_equal(samples_rows(samples, FLAT "-F ipc,sym"), "2.000 [.] work\n");
}

TEST(a_report_has_a_table_for_each_kind_or_on_request_one_for_all)
{
    AUTO(samples) samples = cycles_named("cpu_core/cycles/ cpu_atom/cycles/");
    assert_string_equal(samples_rows(samples, FLAT), "75.00% [.] both\n25.00% [.] large\n"
                                                     "66.67% [.] small\n33.33% [.] both\n");
    assert_string_equal(samples_rows(samples, FLAT "--hybrid-merge"),
                        "50.00% [.] both\n40.00% [.] small\n10.00% [.] large\n");
    assert_string_equal(samples_rows(samples, FLAT "--hybrid-merge -S both"), "50.00% [.] both\n");
    assert_string_equal(
        samples_rows(samples, "report --sort sym --hybrid-merge -g folded --percent-limit 60"),
        "100.00% 0.00% [.] main\n");
}

TEST(the_pictures_hold_both_kinds)
{
    AUTO(samples) samples = cycles_named("cpu_core/cycles/ cpu_atom/cycles/");
    assert_non_null(strstr(samples_show(samples, "export --format firefox"), "\"weight\":[30,10,20,40]"));
    assert_non_null(strstr(samples_show(samples, "export --format svg"), "100 events"));
}

TEST(each_kind_has_its_own_metric_and_all_have_the_ratio_of_their_sums)
{
    AUTO(samples) samples = ipc_of("{cycles,instructions},{cycles,instructions}");
    assert_string_equal(samples_rows(samples, FLAT "-F ipc,sym"), "3.000 [.] work\n1.000 [.] work\n");
    assert_string_equal(samples_rows(samples, FLAT "-F ipc,sym --hybrid-merge"), "1.500 [.] work\n");
    count_with_times(samples, (u64[]){500, 500, 510, 510});
    assert_string_equal(samples_rows(samples, FLAT "-F ipc,sym --hybrid-merge"), "1.500 [.] work\n");
}

TEST(a_ratio_of_sums_is_withheld_if_the_rule_fails_on_one_kind)
{
    AUTO(samples) samples = ipc_of("{cycles,instructions},cycles,instructions");
    count_with_times(samples, (u64[]){1000, 1000, 1000, 1000});
    assert_string_equal(samples_rows(samples, FLAT "-F ipc,sym --hybrid-merge"), "1.500 [.] work\n");
    count_with_times(samples, (u64[]){1000, 1000, 990, 990});
    assert_string_equal(samples_rows(samples, FLAT "-F ipc,sym --hybrid-merge"), "[.] work\n");
    assert_non_null(strstr(samples_show(samples, FLAT "-F ipc,sym --hybrid-merge"),
                           "cpu_atom/instructions/ and cpu_atom/cycles/ are not in one group"));
}

TEST(a_ratio_of_sums_is_withheld_if_one_kind_saw_less_of_the_run)
{
    AUTO(samples) samples = ipc_of("{cycles,instructions},{cycles,instructions}");
    count_with_times(samples, (u64[]){1000, 1000, 500, 500});
    assert_string_equal(samples_rows(samples, FLAT "-F ipc,sym"), "3.000 [.] work\n1.000 [.] work\n");
    assert_string_equal(samples_rows(samples, FLAT "-F ipc,sym --hybrid-merge"), "[.] work\n");
    assert_non_null(
        strstr(samples_show(samples, FLAT "--hybrid-merge"), "multiplexed more on one kind of core"));
}

TEST(a_group_with_a_member_on_only_one_kind_keeps_its_table_and_its_metric)
{
    AUTO(samples) samples = samples_create("{cycles,instructions},cycles");
    samples_rename_events(samples, "cpu_core/cycles/ cpu_core/instructions/ cpu_atom/cycles/");
    for (u32 event = 0; event < 3; event++)
        samples_add(samples, "work", .event = event, .times = 100 * (event + 1));
    assert_string_equal(samples_rows(samples, FLAT "-F period,ipc,sym --hybrid-merge"),
                        "400 [.] work\n100 200 2.000 [.] work\n");
}
