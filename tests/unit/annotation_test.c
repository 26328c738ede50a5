/* Annotated code, for samples few enough to add up by hand. */
#include "support/samples.h"
#include "support/test.h"

#define ANNOTATE "annotate --no-source --no-metrics -s count "

/* The function lies at this offset of the dump, which is the address that it is shown at. */
static struct samples *with_a_loop(const char *events)
{
    static const u8 code[] = {
        0x31, 0xc0, /* 0: xor %eax, %eax */
        0xff, 0xc0, /* 2: inc %eax */
        0x75, 0xfc, /* 4: jne 2 */
        0xc3,       /* 6: ret */
    };
    struct samples *samples = samples_create(events);
    samples_give_code(samples, "count", code, sizeof code);
    return samples;
}

TEST(each_instruction_has_its_share_of_the_function_or_of_all)
{
    AUTO(samples) samples = with_a_loop("page-faults");
    samples_add(samples, "main;count+2", .period = 10, .times = 3);
    samples_add(samples, "main;count+4", .period = 10);
    samples_add(samples, "main;other", .period = 60);
    assert_string_equal(samples_rows(samples, ANNOTATE),
                        "Percent | Disassembly\n"
                        "0.00 : 4000000000000000: xor %eax, %eax\n"
                        "75.00 : 4000000000000002: inc %eax\n"
                        "25.00 : 4000000000000004: jne 0x4000000000000002 <count+0x2>\n"
                        "0.00 : 4000000000000006: ret\n");
    assert_contains(samples_rows(samples, ANNOTATE "--percent-type global-period"),
                    "30.00 : 4000000000000002:");
    assert_contains(samples_rows(samples, ANNOTATE "--percent-type global-hits"),
                    "60.00 : 4000000000000002:");
    assert_contains(samples_rows(samples, ANNOTATE "-n --show-total-period"), "3 30 : 4000000000000002:");
    assert_contains(samples_show(samples, ANNOTATE),
                    "4 samples and a period of 40 here, which is 40.00% of all");
}

TEST(a_sample_inside_an_instruction_belongs_to_it)
{
    AUTO(samples) samples = with_a_loop("page-faults");
    samples_add(samples, "main;count+3");
    assert_contains(samples_rows(samples, ANNOTATE), "100.00 : 4000000000000002:");
}

TEST(each_member_has_a_column_and_each_instruction_its_metric)
{
    AUTO(samples) samples = with_a_loop("{minor-faults,major-faults}");
    samples_add(samples, "main;count+2", .event = 0, .times = 30);
    samples_add(samples, "main;count+2", .event = 1, .times = 15);
    samples_add(samples, "main;count+4", .event = 0, .times = 10);
    samples_add(samples, "main;count+4", .event = 1, .times = 45);
    const char *rows = samples_rows(samples, ANNOTATE "--metric r=(major-faults)/(minor-faults)");
    assert_contains(rows, "75.00 25.00 0.5000 : 4000000000000002:");
    assert_contains(rows, "25.00 75.00 (few) : 4000000000000004:");
}

TEST(without_code_the_sampled_addresses_are_shown)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "count+8", .times = 3);
    samples_add(samples, "count+4");
    assert_string_equal(samples_rows(samples, ANNOTATE), "Percent | Disassembly\n"
                                                         "25.00 : 10004: (no code)\n"
                                                         "75.00 : 10008: (no code)\n");
}

/* It began at a lower address, which is not shown as it has no sample in the range. */
TEST(an_interval_may_have_begun_at_an_address_that_is_not_shown)
{
    AUTO(samples) samples = samples_create("{minor-faults,major-faults}:S");
    samples_add(samples, "count+4", .members = {1, 2});
    samples_add(samples, "count+8", .members = {1, 2});
    assert_string_equal(samples_rows(samples, ANNOTATE "--time 1.000001,1.000001"),
                        "Percent | Disassembly\n"
                        "100.00 100.00 : 10008: (no code)\n");
}

/* Without the code, nothing says that an address belongs to the sampled one before it. */
TEST(an_interval_that_began_at_an_address_that_is_not_shown_is_smeared)
{
    AUTO(samples) samples = samples_create("{minor-faults,major-faults}:S");
    for (int i = 0; i < 50; i++) {
        samples_add(samples, "count+8", .members = {1, 2}, .cpu = 1);
        samples_add(samples, "count+4", .members = {1, 2});
    }
    samples_add(samples, "other", .members = {1, 2}, .times = 100);
    assert_contains(samples_rows(samples, ANNOTATE "--cpu 0 --metric r=(major-faults)/(minor-faults)"),
                    "(smear) : 10004:");
}
