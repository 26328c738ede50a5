/* The planner against a made-up CPU: text in, groups as text out. The linker sends its questions to the
 * kernel here. */
#include "base/io/output.h"
#include "capture/choose/grouping.h"
#include "capture/choose/passes.h"
#include "events/syntax/parser.h"
#include "support/test.h"

#include <errno.h>
#include <sys/mman.h>

enum { MOST_DESCRIPTORS = 1024 };

static u32 counters;
static u32 group_sizes[MOST_DESCRIPTORS]; /* by the leader's descriptor */

int stand_in_open(const struct perf_event_attr *attr, u64 config3, pid_t thread, int cpu, int leader_fd,
                  unsigned long flags) __asm__("__wrap_perf_event_open");

/* The CPU lacks bus-cycles, and refuses a group with more members than it has counters. Any other group runs.
 */
int stand_in_open(const struct perf_event_attr *attr, u64 config3, pid_t thread, int cpu, int leader_fd,
                  unsigned long flags)
{
    bool is_lacking = attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_BUS_CYCLES;
    if (is_lacking || (leader_fd >= 0 && group_sizes[leader_fd] == counters)) {
        errno = is_lacking ? ENOENT : EINVAL;
        return -1;
    }
    const u64 count_and_time[] = {1, 1};
    int fd = memfd_create("counter", MFD_CLOEXEC);
    assert_in_range(fd, 0, MOST_DESCRIPTORS - 1);
    assert_int_equal(pwrite(fd, count_and_time, sizeof count_and_time, 0), sizeof count_and_time);
    group_sizes[fd] = 0;
    group_sizes[leader_fd >= 0 ? leader_fd : fd]++;
    return fd;
}

struct question {
    u32 counters;
    const char *events;
    const char *metrics; /* with semicolons between them */
    const char *wishes;  /* with spaces between them */
    bool is_for_sampling;
    bool wants_one_group;
    bool wants_passes; /* each group is followed by @ and its pass */
};

static char *describe_groups(const struct request_list *requests, bool with_passes)
{
    SCOPED(output) text = {0};
    FOR_EACH (group, requests) {
        output_text(&text, text.size ? " {" : "{");
        FOR_EACH (member, group)
            output_format(&text, "%s%s", member == group->items ? "" : ",", member->event.name);
        output_char(&text, '}');
        if (with_passes)
            output_format(&text, "@%u", group->items[0].event.pass);
    }
    return output_take(&text);
}

static void assert_plan(struct question question, const char *expected)
{
    scratch_write_text("sys/bus/event_source/devices/cpu/type", "4\n");
    setenv("COHORT_SYSFS", scratch_path("sys"), 1);
    counters = question.counters;

    SCOPED(request_list) events = {0};
    if (question.events)
        assert_ok(request_list_parse(&events, question.events));
    SCOPED(text_list) definitions = {0};
    SCOPED(metric_list) metrics = {0};
    text_list_split(&definitions, question.metrics ? question.metrics : "", ";");
    FOR_EACH (definition, &definitions)
        assert_ok(metric_list_add(&metrics, *definition));
    SCOPED(text_list) wishes = {0};
    text_list_split(&wishes, question.wishes ? question.wishes : "", " ");

    struct grouping_settings request = {&metrics, &wishes, question.is_for_sampling,
                                        question.wants_one_group};
    assert_ok(request_list_group(&events, &request, NULL));
    if (question.wants_passes)
        request_list_spread_over_passes(&events, &metrics);
    AUTO_FREE char *groups = describe_groups(&events, question.wants_passes);
    assert_string_equal(groups, expected);
}

TEST(metrics_share_a_group_as_far_as_the_counters_go)
{
    assert_plan((struct question){4, .metrics = "ipc,branch-miss-rate"},
                "{cycles,instructions,branches,branch-misses}");
    assert_plan((struct question){3, .metrics = "ipc,branch-miss-rate"},
                "{cycles,instructions} {branches,branch-misses}");
}

TEST(an_event_is_repeated_only_where_a_metric_needs_it_in_another_group)
{
    const char *metrics = "ipc;x=branches / cpu-cycles";
    assert_plan((struct question){3, .metrics = metrics}, "{cycles,instructions,branches}");
    assert_plan((struct question){2, .metrics = metrics}, "{cycles,instructions} {cpu-cycles,branches}");
}

TEST(written_events_stay_and_lend_their_modifiers)
{
    assert_plan((struct question){4, "cycles,instructions", .metrics = "ipc"}, "{cycles} {instructions}");
    assert_plan((struct question){4, "cycles:u", .metrics = "ipc"}, "{cycles:u} {cycles:u,instructions:u}");
    assert_plan((struct question){4, "cycles:kH", .metrics = "ipc"},
                "{cycles:kH} {cycles:kH,instructions:kH}");
}

TEST(software_events_stay_out_of_hardware_groups)
{
    const char *metrics = "ipc,faults-per-cpu-ms";
    assert_plan((struct question){4, .metrics = metrics}, "{cycles,instructions} {task-clock,page-faults}");
    assert_plan((struct question){4, .metrics = metrics, .is_for_sampling = true},
                "{cycles,instructions} {cpu-clock,page-faults}");
}

TEST(a_wish_that_the_cpu_lacks_is_left_out_and_a_metric_is_kept_apart)
{
    assert_plan((struct question){4, .wishes = "bus-cycles,branches cycles,instructions"},
                "{cycles,instructions}");
    assert_plan((struct question){4, .metrics = "x=bus-cycles / cycles;ipc"},
                "{cycles,bus-cycles} {cycles,instructions}");
}

TEST(one_group_takes_what_fits_in_it)
{
    assert_plan((struct question){3, "branches", .metrics = "ipc", .wants_one_group = true},
                "{branches,cycles,instructions}");
    assert_plan((struct question){2, "branches", .metrics = "ipc", .wants_one_group = true},
                "{branches} {cycles,instructions}");
}

TEST(events_that_differ_in_any_field_are_both_planned)
{
    static const char *const pairs[][2] = {
        {"mem:0x1000:w", "mem:0x1000:rw"},
        {"mem:0x1000/4:w", "mem:0x1000/8:w"},
        {"mem:0x1000:w", "mem:0x2000:w"},
        {"cpu/config=1,config1=1/", "cpu/config=1,config1=2/"},
        {"cpu/config=1,config2=1/", "cpu/config=1,config2=2/"},
        {"cpu/config=16/", "cpu/config=0x10/"},
        {"cycles/period=1000/", "cycles/period=2000/"},
        {"cycles:u", "cycles:k"},
        {"cycles:G", "cycles:H"},
        {"cycles:p", "cycles"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        AUTO_FREE char *wish = text_format("%s,%s", pairs[i][0], pairs[i][1]);
        AUTO_FREE char *expected = text_format("{%s}", wish);
        assert_plan((struct question){4, .wishes = wish}, expected);
    }
}

TEST(a_written_event_serves_only_the_operand_that_it_counts)
{
    assert_plan((struct question){4, "cycles:H", .metrics = "x=cycles:G / cycles:H"},
                "{cycles:H} {cycles:H,cycles:G}");
    assert_plan((struct question){4, "cpu/cycles,config1=1/,instructions", .metrics = "ipc"},
                "{cpu/cycles,config1=1/} {instructions} {cycles,instructions}");
    assert_plan((struct question){4, "cpu/cycles,period=9/,instructions", .metrics = "ipc"},
                "{cpu/cycles,period=9/} {instructions}");
}

TEST(passes_keep_the_events_of_a_metric_together)
{
    assert_plan(
        (struct question){2, "cycles,branches,instructions,cs", .metrics = "ipc", .wants_passes = true},
        "{cycles}@0 {branches}@1 {instructions}@0 {cs}@0");
}
