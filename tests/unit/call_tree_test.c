/* Call trees and folded stacks, for samples few enough to add up by hand. */
#include "support/samples.h"
#include "support/test.h"

#define REPORT "report --no-metrics --sort sym "

/* `copy` is reached in two ways, and `parse` has time of its own. */
static struct samples *two_ways_to_copy(void)
{
    struct samples *samples = samples_create("page-faults");
    samples_add(samples, "main;parse+1;copy", .period = 20);
    samples_add(samples, "main;parse+2;copy", .period = 20);
    samples_add(samples, "main;print;copy", .period = 10);
    samples_add(samples, "main;parse", .period = 30);
    samples_add(samples, "main;print;flush", .period = 20);
    return samples;
}

TEST(callers_share_the_samples_of_a_row)
{
    AUTO(samples) samples = two_ways_to_copy();
    assert_string_equal(
        samples_rows(samples, REPORT "--no-children -g graph,0,callee --percent-limit 5 -S copy,x"),
        "50.00% [.] copy\n"
        "|\n"
        "---copy\n"
        "|\n"
        "|--40.00%--parse\n"
        "| main\n"
        "|\n"
        "--10.00%--print\n"
        "main\n");
}

TEST(a_fractal_gives_shares_of_the_parent_and_a_threshold_prunes)
{
    AUTO(samples) samples = two_ways_to_copy();
    assert_string_equal(samples_rows(samples, REPORT "--no-children -g fractal,21,callee -S copy,x"),
                        "50.00% [.] copy\n"
                        "|\n"
                        "---copy\n"
                        "|\n"
                        "--80.00%--parse\n"
                        "main\n");
}

TEST(callees_share_the_children_of_a_row)
{
    AUTO(samples) samples = two_ways_to_copy();
    assert_string_equal(samples_rows(samples, REPORT "-g folded,0,caller,period"), "100.00% 0.00% [.] main\n"
                                                                                   "40 main;parse;copy\n"
                                                                                   "30 main;parse\n"
                                                                                   "20 main;print;flush\n"
                                                                                   "10 main;print;copy\n"
                                                                                   "70.00% 30.00% [.] parse\n"
                                                                                   "40 parse;copy\n"
                                                                                   "30 main;parse\n"
                                                                                   "50.00% 50.00% [.] copy\n"
                                                                                   "40 main;parse;copy\n"
                                                                                   "10 main;print;copy\n"
                                                                                   "30.00% 0.00% [.] print\n"
                                                                                   "20 print;flush\n"
                                                                                   "10 print;copy\n"
                                                                                   "20.00% 20.00% [.] flush\n"
                                                                                   "20 main;print;flush\n");
}

TEST(a_recursive_function_has_each_sample_once_in_its_tree)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;walk;walk;leaf", .times = 3);
    samples_add(samples, "main;walk;leaf", .times = 2);
    assert_contains(samples_rows(samples, REPORT "-g folded,0,caller,count"), "[.] walk\n"
                                                                              "3 walk;walk;leaf\n"
                                                                              "2 walk;leaf\n");
    assert_contains(samples_rows(samples, REPORT "-g folded,0,callee,count"), "[.] walk\n"
                                                                              "3 walk;walk;main\n"
                                                                              "2 walk;main\n");
}

TEST(each_member_of_a_group_has_its_value_on_every_node)
{
    AUTO(samples) samples = samples_create("{minor-faults,major-faults}");
    samples_add(samples, "main;a;leaf", .event = 0, .period = 6);
    samples_add(samples, "main;b;leaf", .event = 0, .period = 4);
    samples_add(samples, "main;b;leaf", .event = 1, .period = 7);
    assert_string_equal(samples_rows(samples, REPORT "--no-children -g folded,0,callee,period"),
                        "100.00% 100.00% [.] leaf\n"
                        "6 0 leaf;a;main\n"
                        "4 7 leaf;b;main\n");
}

TEST(folded_stacks_go_by_name_and_mark_those_that_are_cut)
{
    AUTO(samples) samples = two_ways_to_copy();
    samples_add(samples, "print;copy", .period = 5);
    samples_name_thread(samples, 101, "aide");
    samples_add(samples, "main;print", .period = 2, .tid = 101);
    assert_string_equal(samples_rows(samples, "export --format folded"),
                        "aide;main;print 2\n"
                        "app;[cut: no frame pointer];print;copy 5\n"
                        "app;main;parse 30\n"
                        "app;main;parse;copy 40\n"
                        "app;main;print;copy 10\n"
                        "app;main;print;flush 20\n");
}

TEST(a_recording_that_is_built_in_parts_has_each_stack_once)
{
    AUTO(samples) samples = samples_create("page-faults");
    for (int i = 0; i < 100; i++) {
        samples_add(samples, "main;a;leaf", .times = 300);
        samples_add(samples, "main;b;leaf", .times = 100);
    }
    samples_add(samples, "main;a;late", .times = 10000);
    assert_string_equal(samples_rows(samples, REPORT "--no-children -g folded,0,callee,count"),
                        "80.00% [.] leaf\n"
                        "30000 leaf;a;main\n"
                        "10000 leaf;b;main\n"
                        "20.00% [.] late\n"
                        "10000 late;a;main\n");
}
