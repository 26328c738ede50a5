/* Planning and opening on machines that no guest has: a made-up sysfs, and a stand-in for the kernel that
 * refuses what their drivers refuse. The linker sends the system calls here. */
#include "capture/choose/grouping.h"
#include "capture/open/sampler.h"
#include "capture/plan/counting.h"
#include "events/syntax/parser.h"
#include "support/test.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* Returns 0 or the errno. */
typedef int driver(const struct perf_event_attr *attr, int cpu);

static struct {
    driver *refuse;
    u64 last_config3;
    u32 first_watermark;
    u64 next_id;
} kernel;

int stand_in_open(const struct perf_event_attr *attr, u64 config3, pid_t thread, int cpu, int leader_fd,
                  unsigned long flags) __asm__("__wrap_perf_event_open");
int stand_in_ioctl(int fd, unsigned long request, u64 *id) __asm__("__wrap_ioctl");

int stand_in_open(const struct perf_event_attr *attr, u64 config3, pid_t thread, int cpu, int leader_fd,
                  unsigned long flags)
{
    errno = kernel.refuse && attr->type != PERF_TYPE_SOFTWARE ? kernel.refuse(attr, cpu) : 0;
    if (errno)
        return -1;
    kernel.last_config3 = config3;
    if (attr->watermark && !kernel.first_watermark)
        kernel.first_watermark = attr->wakeup_watermark;
    const u64 count_and_time[] = {1, 1};
    int fd = memfd_create("counter", MFD_CLOEXEC);
    assert_int_equal(pwrite(fd, count_and_time, sizeof count_and_time, 0), sizeof count_and_time);
    return fd;
}

int stand_in_ioctl(int fd, unsigned long request, u64 *id)
{
    if (request == PERF_EVENT_IOC_ID)
        *id = ++kernel.next_id;
    return 0;
}

/* `files` are "PATH=TEXT" with spaces between them, where a PATH is below the folder of the PMUs or of the
 * CPUs. */
static void make_up_machine(const char *name, driver *refuse, const char *files)
{
    SCOPED(text_list) list = {0};
    text_list_split(&list, files, " ");
    FOR_EACH (file, &list) {
        char *text = *file;
        const char *path = strsep(&text, "=");
        bool is_of_cpus = text_equal(path, "online") || strstr(path, "/topology/");
        AUTO_FREE char *whole = text_format(
            "%s/%s/%s", name, is_of_cpus ? "devices/system/cpu" : "bus/event_source/devices", path);
        scratch_write_text(whole, text);
    }
    setenv("COHORT_SYSFS", scratch_path(name), 1);
    memset(&kernel, 0, sizeof kernel);
    kernel.refuse = refuse;
}

struct planned {
    struct request_list requests;
    struct target target;
    struct plan plan;
};

static void planned_deinit(struct planned *planned)
{
    plan_deinit(&planned->plan);
    target_deinit(&planned->target);
    request_list_deinit(&planned->requests);
}

/* Groups the events for all CPUs. `metric` may be NULL. */
static void request(struct planned *planned, const char *events, const char *metric)
{
    SCOPED(metric_list) metrics = {0};
    if (events)
        assert_ok(request_list_parse(&planned->requests, events));
    if (metric)
        assert_ok(metric_list_add(&metrics, metric));
    struct grouping_settings grouping = {.metrics = &metrics, .wishes = &(struct text_list){0}};
    assert_ok(request_list_group(&planned->requests, &grouping, NULL));
    assert_ok(target_init(&planned->target, &(struct target_request){.all_cpus = true}, 0));
}

static const struct event *plan_counting(struct planned *planned, const char *events, const char *metric)
{
    request(planned, events, metric);
    assert_ok(plan_init_counting(&planned->plan, &planned->requests, (struct counting_settings){0},
                                 &planned->target, NULL));
    return planned->plan.events.events.items;
}

#define BIG_LITTLE                                                                          \
    "online=0-3 armv8_cortex_a53/type=8 armv8_cortex_a53/cpus=0-1 armv8_cortex_a72/type=9 " \
    "armv8_cortex_a72/cpus=2-3"

/* Only the big cores count branches and cache events. */
static int arm_since_6_6(const struct perf_event_attr *attr, int cpu)
{
    u64 type = attr->config >> PERF_PMU_TYPE_SHIFT;
    bool is_big = cpu >= 2;
    if (type && type != (is_big ? 9U : 8U))
        return ENOENT;
    bool counts_branches = attr->type == PERF_TYPE_HW_CACHE ||
                           (attr->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
    return counts_branches && !is_big ? ENOENT : 0;
}

static int arm_before_6_6(const struct perf_event_attr *attr, int cpu)
{
    return attr->config >> PERF_PMU_TYPE_SHIFT ? ENOENT : arm_since_6_6(attr, cpu);
}

TEST(big_little_gets_the_pmu_type_in_its_config_only_where_the_kernel_takes_it)
{
    make_up_machine("new", arm_since_6_6, BIG_LITTLE);
    SCOPED(planned) newer = {0};
    const struct event *events = plan_counting(&newer, NULL, "ipc");
    assert_int_equal(events[1].attr.config, 8ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(events[3].attr.config, 9ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);

    make_up_machine("old", arm_before_6_6, BIG_LITTLE);
    SCOPED(planned) older = {0};
    events = plan_counting(&older, NULL, "ipc");
    assert_int_equal(older.plan.outcomes.count, 0);
    assert_int_equal(older.plan.events.groups.count, 2);
    assert_string_equal(events[3].name, "armv8_cortex_a72/instructions/");
    assert_int_equal(events[3].attr.config, PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(events[3].cpus.items[0], 2);
}

TEST(an_event_that_one_kind_of_core_lacks_is_not_taken_from_the_other)
{
    make_up_machine("old", arm_before_6_6, BIG_LITTLE);
    SCOPED(planned) planned = {0};
    plan_counting(&planned, "branches", NULL);
    assert_int_equal(outcome_of(&planned.plan.outcomes, 0).status, EVENT_UNSUPPORTED);
    assert_contains(outcome_of(&planned.plan.outcomes, 0).reason, "armv8_cortex_a53/instructions/");
    assert_int_equal(outcome_of(&planned.plan.outcomes, 1).status, EVENT_OPENED);
}

static int apple(const struct perf_event_attr *attr, int cpu)
{
    return attr->exclude_guest && !attr->precise_ip ? 0 : EOPNOTSUPP;
}

TEST(apples_cores_leave_guests_out_in_every_event_and_in_the_defaults)
{
    make_up_machine("apple", apple,
                    "online=0-1 apple_icestorm_pmu/type=8 apple_icestorm_pmu/cpus=0 "
                    "apple_firestorm_pmu/type=9 apple_firestorm_pmu/cpus=1");
    SCOPED(planned) planned = {0};
    const struct event *events = plan_counting(&planned, NULL, "ipc,branch-miss-rate");
    assert_int_equal(planned.plan.outcomes.count, 0);
    assert_int_equal(planned.plan.events.groups.count, 2);
    for (size_t i = 0; i < 8; i++)
        assert_true(events[i].attr.exclude_guest);

    SCOPED(planned) of_guests = {0};
    plan_counting(&of_guests, "cycles:G", NULL);
    assert_int_equal(outcome_of(&of_guests.plan.outcomes, 0).status, EVENT_UNSUPPORTED);
}

TEST(an_event_for_each_package_is_opened_once_in_each)
{
    make_up_machine(
        "two-sockets", NULL,
        "online=0-3 cpu0/topology/physical_package_id=0 cpu1/topology/physical_package_id=1 "
        "cpu2/topology/physical_package_id=0 cpu3/topology/physical_package_id=1 "
        "cache/type=20 cache/format/event=config:0-7 cache/events/reads=event=1 "
        "cache/events/occupancy=event=2 cache/events/occupancy.per-pkg=1 cache/events/occupancy.snapshot=1");
    SCOPED(planned) planned = {0};
    const struct event *events = plan_counting(&planned, "cache/reads/,cache/occupancy/", NULL);
    assert_true(!events[0].is_snapshot && events[1].is_snapshot);
    SCOPED(descriptors) descriptors = {0};
    assert_ok(descriptors_open(&descriptors, &planned.plan, 0, &planned.target, NULL));
    assert_int_equal(descriptors.count, 4 + 2);
    assert_true(descriptors.items[4].cpu == 0 && descriptors.items[5].cpu == 1);
}

TEST(config3_reaches_the_kernel_and_tells_events_apart)
{
    make_up_machine("spe", NULL, "online=0 spe/type=21 spe/format/inv_event_filter=config3:0-63");
    SCOPED(planned) planned = {0};
    const struct event *events = plan_counting(&planned, NULL, "x=spe/inv_event_filter=2/ + spe/config3=6/");
    assert_int_equal(planned.plan.events.events.count, 2);
    assert_true(events[0].config3 == 6 && events[1].config3 == 2);
    SCOPED(descriptors) descriptors = {0};
    assert_ok(descriptors_open(&descriptors, &planned.plan, 0, &planned.target, NULL));
    assert_int_equal(kernel.last_config3, 2);
}

static u32 wake_up_mark_with(const char *cpus)
{
    make_up_machine("large", NULL, cpus);
    SCOPED(planned) planned = {0};
    request(&planned, "cpu-clock", NULL);
    struct sampling_request sampling = SAMPLING_DEFAULTS;
    sampling.stacks = STACKS_BY_DWARF;
    AUTO(sampler) sampler = NULL;
    assert_ok(sampler_create(&planned.requests, &sampling, &planned.target, NULL, &sampler));
    return kernel.first_watermark;
}

TEST(the_wake_up_mark_shrinks_with_the_rings)
{
    assert_int_equal(wake_up_mark_with("online=0-1"), (64 << 20) / 16);
    assert_int_equal(wake_up_mark_with("online=0-127"), (4 << 20) / 16);
}
