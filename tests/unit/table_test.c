/* The rows of a report, for samples few enough to add up by hand. */
#include "support/samples.h"
#include "support/test.h"

#define FLAT "report -g none --no-children --no-metrics "
#define WITH_CHILDREN "report -g none --no-metrics "

TEST(shares_are_by_period_and_rows_by_function)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;often+1", .period = 10, .times = 2);
    samples_add(samples, "main;often+2", .period = 5);
    samples_add(samples, "main;heavy", .period = 75);
    assert_string_equal(samples_rows(samples, FLAT "-n --show-total-period --sort sym"),
                        "75.00% 1 75 [.] heavy\n"
                        "25.00% 3 25 [.] often\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort sample,sym"), "25.00% [.] often\n"
                                                                         "75.00% [.] heavy\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort sym --percent-limit 26"), "75.00% [.] heavy\n");
}

TEST(children_count_a_recursive_function_once)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;walk;walk;walk;leaf", .period = 50);
    samples_add(samples, "main;walk;walk", .period = 30);
    samples_add(samples, "main;leaf", .period = 15);
    samples_add(samples, "main", .period = 5);
    assert_string_equal(samples_rows(samples, WITH_CHILDREN "--sort sym"), "100.00% 5.00% [.] main\n"
                                                                           "80.00% 30.00% [.] walk\n"
                                                                           "65.00% 65.00% [.] leaf\n");
    assert_string_equal(samples_rows(samples, WITH_CHILDREN "--sort sym --max-stack 1"),
                        "65.00% 65.00% [.] leaf\n"
                        "30.00% 30.00% [.] walk\n"
                        "5.00% 5.00% [.] main\n");
}

TEST(a_group_has_a_column_for_each_member_and_any_of_them_sorts)
{
    AUTO(samples) samples = samples_create("{minor-faults,major-faults}");
    samples_add(samples, "main;a", .event = 0, .period = 3);
    samples_add(samples, "main;b", .event = 0, .period = 1);
    samples_add(samples, "main;b", .event = 1, .period = 9);
    samples_add(samples, "main;c", .event = 1, .period = 1);
    assert_string_equal(samples_rows(samples, FLAT "--sort sym"), "75.00% 0.00% [.] a\n"
                                                                  "25.00% 90.00% [.] b\n"
                                                                  "0.00% 10.00% [.] c\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort sym --group-sort-idx 1"), "25.00% 90.00% [.] b\n"
                                                                                     "0.00% 10.00% [.] c\n"
                                                                                     "75.00% 0.00% [.] a\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort sym --no-group"), "75.00% [.] a\n"
                                                                             "25.00% [.] b\n"
                                                                             "90.00% [.] b\n"
                                                                             "10.00% [.] c\n");
}

TEST(a_filter_by_name_keeps_the_total_and_one_by_cpu_or_time_does_not)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;a", .period = 10, .cpu = 0);
    samples_add(samples, "main;b", .period = 30, .cpu = 1);
    samples_add(samples, "main;c", .period = 60, .cpu = 1, .tid = 101);
    assert_string_equal(samples_rows(samples, FLAT "--sort sym -S a,b"), "30.00% [.] b\n"
                                                                         "10.00% [.] a\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort sym -S a,b --percentage relative"),
                        "75.00% [.] b\n"
                        "25.00% [.] a\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort sym --tid 101"), "60.00% [.] c\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort sym --cpu 0"), "100.00% [.] a\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort sym --time 1.000000,1.000001"), "75.00% [.] b\n"
                                                                                           "25.00% [.] a\n");
}

TEST(samples_are_told_apart_by_cpu_and_time)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main", .cpu = 3, .times = 3);
    samples_add(samples, "main", .cpu = 5, .period = 7);
    assert_string_equal(samples_rows(samples, FLAT "--sort cpu"), "70.00% 005\n"
                                                                  "30.00% 003\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort time --time-quantum 2us"), "20.00% 1.000000\n"
                                                                                      "80.00% 1.000002\n");
}

TEST(samples_are_told_apart_by_data_address)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;a", .address = 0x7f0000001000, .period = 2);
    samples_add(samples, "main;b", .address = 0x7f0000001000, .period = 5);
    samples_add(samples, "main;b", .address = 0xffff888000001000, .period = 3);
    assert_string_equal(samples_rows(samples, FLAT "--sort daddr"), "70.00% 0x00007f0000001000\n"
                                                                    "30.00% 0xffff888000001000\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort daddr,sym --format csv -q"),
                        "page-faults,,0x7f0000001000,b,1,5,50.0000\n"
                        "page-faults,,0xffff888000001000,b,1,3,30.0000\n"
                        "page-faults,,0x7f0000001000,a,1,2,20.0000\n");
}

TEST(a_sample_has_the_name_of_its_moment_and_a_thread_its_last)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_name_thread(samples, 101, "first");
    samples_add(samples, "main", .tid = 101, .period = 1);
    samples_name_thread(samples, 101, "second");
    samples_add(samples, "main", .tid = 101, .period = 3);
    samples_name_thread(samples, 101, "last");
    assert_string_equal(samples_rows(samples, FLAT "--sort comm"), "75.00% second\n"
                                                                   "25.00% first\n");
    assert_string_equal(samples_rows(samples, FLAT "--sort pid"), "100.00% 101:last\n");
}

/* The recording is large enough to be built in parts, and the thread has no sample in the last. */
TEST(a_thread_has_its_last_name_however_long_after_its_samples_that_comes)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_name_thread(samples, 101, "early");
    samples_add(samples, "main", .tid = 101, .period = 10000);
    samples_add(samples, "main", .times = 40000);
    samples_name_thread(samples, 101, "late");
    assert_string_equal(samples_rows(samples, FLAT "-n --sort pid"), "80.00% 40000 100:app\n"
                                                                     "20.00% 1 101:late\n");
}

#define RATIO "report -g none --no-children --sort sym --metric r=(major-faults)/(minor-faults) "

TEST(a_metric_is_the_ratio_of_a_rows_periods_and_needs_enough_samples)
{
    AUTO(samples) samples = samples_create("{minor-faults,major-faults}");
    samples_add(samples, "main;many", .event = 0, .times = 20);
    samples_add(samples, "main;many", .event = 1, .times = 50);
    samples_add(samples, "main;rare", .event = 0, .times = 19);
    samples_add(samples, "main;rare", .event = 1, .times = 50);
    assert_string_equal(samples_rows(samples, RATIO "--format csv"),
                        "event,group,symbol,samples,period,percent,r,r_error\n"
                        "minor-faults,0,many,20,20,51.2821,2.5,0\n"
                        "major-faults,0,many,50,50,50.0000,2.5,0\n"
                        "minor-faults,0,rare,19,19,48.7179,,\n"
                        "major-faults,0,rare,50,50,50.0000,,\n");
    assert_contains(samples_rows(samples, RATIO), "(few) [.] rare\n");
}

TEST(leader_sampling_gives_differences_and_leaves_a_gap_out_of_metrics)
{
    AUTO(samples) samples = samples_create("{minor-faults,major-faults}:S");
    samples_add(samples, "main;a", .members = {1, 2}, .times = 100);
    samples_add(samples, "main;b", .members = {1, 5}, .times = 100);
    samples_lose(samples, 10);
    samples_add(samples, "main;b", .members = {10, 300});
    assert_string_equal(samples_rows(samples, RATIO "--format csv -q"),
                        "minor-faults,0,b,101,110,52.3810,5,0.882\n"
                        "major-faults,0,b,101,800,80.0000,5,0.882\n"
                        "minor-faults,0,a,100,100,47.6190,2,0.295\n"
                        "major-faults,0,a,100,200,20.0000,2,0.295\n");
}

TEST(leader_sampling_withholds_a_row_whose_intervals_began_elsewhere)
{
    AUTO(samples) samples = samples_create("{minor-faults,major-faults}:S");
    for (int i = 0; i < 50; i++) {
        samples_add(samples, "main;a", .members = {3, 2});
        samples_add(samples, "main;b", .members = {1, 2});
    }
    assert_string_equal(samples_rows(samples, RATIO), "75.00% 50.00% (smear) [.] a\n"
                                                      "25.00% 50.00% (smear) [.] b\n");
}

#define NESTED "report --hierarchy -g none --no-metrics "

static struct samples *two_threads(void)
{
    struct samples *samples = samples_create("page-faults");
    samples_name_thread(samples, 101, "helper");
    samples_add(samples, "main;heavy", .period = 40);
    samples_add(samples, "main;a", .period = 25, .tid = 101, .cpu = 1);
    samples_add(samples, "main;b", .period = 35, .tid = 101, .cpu = 2);
    return samples;
}

TEST(a_hierarchy_orders_each_level_by_its_own_sums)
{
    AUTO(samples) samples = two_threads();
    assert_string_equal(samples_rows(samples, NESTED "--sort comm,sym --format csv"),
                        "event,group,level,comm,symbol,samples,period,percent\n"
                        "page-faults,,0,helper,,2,60,60.0000\n"
                        "page-faults,,1,helper,b,1,35,35.0000\n"
                        "page-faults,,1,helper,a,1,25,25.0000\n"
                        "page-faults,,0,app,,1,40,40.0000\n"
                        "page-faults,,1,app,heavy,1,40,40.0000\n");
    assert_string_equal(samples_rows(samples, NESTED "--sort comm,sym --percent-limit 38"),
                        "60.00% helper\n"
                        "no entry >= 38.00%\n"
                        "40.00% app\n"
                        "40.00% [.] heavy\n");
}

TEST(keys_in_braces_share_a_level_as_do_the_two_of_a_pid)
{
    AUTO(samples) samples = two_threads();
    assert_string_equal(samples_rows(samples, NESTED "--sort {comm,cpu},sym --percent-limit 30"),
                        "40.00% app 000\n"
                        "40.00% [.] heavy\n"
                        "35.00% helper 002\n"
                        "35.00% [.] b\n");
    assert_string_equal(samples_rows(samples, NESTED "--sort pid,sym --percent-limit 30"),
                        "60.00% 101:helper\n"
                        "35.00% [.] b\n"
                        "40.00% 100:app\n"
                        "40.00% [.] heavy\n");
}

TEST(a_hierarchy_has_children_only_when_asked)
{
    AUTO(samples) samples = two_threads();
    assert_string_equal(samples_rows(samples, NESTED "--sort comm,sym --children --percent-limit 50"),
                        "60.00% 60.00% helper\n"
                        "60.00% 0.00% [.] main\n");
}

TEST(a_level_earns_a_metric_that_its_parts_have_too_few_samples_for)
{
    AUTO(samples) samples = samples_create("{minor-faults,major-faults}");
    samples_add(samples, "main;a", .event = 0, .times = 15);
    samples_add(samples, "main;b", .event = 0, .times = 5);
    samples_add(samples, "main;b", .event = 1, .times = 50);
    assert_string_equal(samples_rows(samples,
                                     NESTED "--sort comm,sym --metric r=(major-faults)/(minor-faults) "
                                            "--group-sort-idx 1 --format csv -q"),
                        "minor-faults,0,0,app,,20,20,100.0000,2.5,0\n"
                        "major-faults,0,0,app,,50,50,100.0000,2.5,0\n"
                        "minor-faults,0,1,app,b,5,5,25.0000,,\n"
                        "major-faults,0,1,app,b,50,50,100.0000,,\n"
                        "minor-faults,0,1,app,a,15,15,75.0000,,\n"
                        "major-faults,0,1,app,a,0,0,0.0000,,\n");
}

#define PEEK "report --no-metrics --sort sym --peek "

TEST(a_peek_gives_each_call_only_the_samples_that_passed_through_it)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;parse;alloc;grow", .period = 30);
    samples_add(samples, "main;parse;alloc", .period = 10);
    samples_add(samples, "main;print;alloc;grow;copy", .period = 10, .tid = 101);
    samples_add(samples, "main;print;grow", .period = 50);
    assert_string_equal(samples_rows(samples, PEEK "alloc"), "caller 80.00% 40.00% 10.00% [.] parse\n"
                                                             "caller 20.00% 10.00% 0.00% [.] print\n"
                                                             "function 100.00% 50.00% 10.00% [.] alloc\n"
                                                             "callee 80.00% 40.00% 30.00% [.] grow\n");
    assert_string_equal(samples_rows(samples, PEEK "alloc --percent-limit 60"),
                        "function 100.00% 50.00% 10.00% [.] alloc\n");
}

TEST(a_peek_counts_a_call_once_however_often_recursion_repeats_it)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;walk;walk;walk;leaf", .period = 50);
    samples_add(samples, "main;walk;walk", .period = 20);
    samples_add(samples, "main;walk;visit;walk;visit;walk", .period = 20);
    samples_add(samples, "main;walk;visit;walk;visit", .period = 10);
    assert_string_equal(samples_rows(samples, PEEK "walk"),
                        "caller 100.00% 100.00% 20.00% [.] main\n"
                        "caller 30.00% 30.00% 20.00% [.] visit\n"
                        "function 100.00% 100.00% 40.00% [.] walk (recursive)\n"
                        "callee 50.00% 50.00% 50.00% [.] leaf\n"
                        "callee 30.00% 30.00% 10.00% [.] visit\n");
}

TEST(a_call_has_its_own_metric)
{
    AUTO(samples) samples = samples_create("{minor-faults,major-faults}");
    samples_add(samples, "main;a;shared", .event = 0, .times = 60);
    samples_add(samples, "main;a;shared", .event = 1, .times = 30);
    samples_add(samples, "main;b;shared", .event = 0, .times = 40);
    samples_add(samples, "main;b;shared", .event = 1, .times = 120);
    const char *rows =
        samples_rows(samples, PEEK "shared --metric r=(major-faults)/(minor-faults) --format csv");
    assert_contains(rows, "major-faults,0,0,caller,20.0000,a,30,30,20.0000,30,30,20.0000,0.5,0\n");
    assert_contains(rows, "major-faults,0,0,caller,80.0000,b,120,120,80.0000,120,120,80.0000,3,0\n");
    assert_contains(rows,
                    "major-faults,0,0,function,100.0000,shared,150,150,100.0000,150,150,100.0000,1.5,0\n");
}

TEST(markdown_heads_each_member_and_keeps_the_rows_that_matter_in_any)
{
    AUTO(samples) samples = samples_create("{minor-faults,major-faults}");
    samples_add(samples, "main;heavy", .event = 0, .period = 999);
    samples_add(samples, "main;light", .event = 0, .period = 1);
    samples_add(samples, "main;operator|", .event = 1, .period = 5);
    assert_string_equal(samples_rows(samples, FLAT "--sort sym --format markdown"),
                        "| Overhead, minor-faults | Overhead, major-faults | Symbol |\n"
                        "| ---: | ---: | --- |\n"
                        "| 99.90% | 0.00% | `[.] heavy` |\n"
                        "| 0.00% | 100.00% | `[.] operator\\|` |\n"
                        "- minor-faults: 1,000 events in 2 samples\n"
                        "- major-faults: 5 events in 1 sample\n"
                        "- Left out: 1 lighter row; --percent-limit 0 shows all\n"
                        "> Note: 100.00% of stacks are complete.\n");
    assert_contains(samples_rows(samples, FLAT "--sort sym --format markdown --percent-limit 0"), "light");
}
