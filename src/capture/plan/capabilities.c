#include "capture/plan/capabilities.h"

#include "base/clock.h"
#include "base/io/descriptor_lists.h"
#include "capture/plan/pmu_rules.h"
#include "events/syntax/parser.h"
#include "host/permissions.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>

/* A few turns of the kernel's rotation, in case others use the counters too. */
#define PATIENCE (25 * NS_PER_MS)

/* Drivers check that a group fits only among events that are on, or are going to be. But a uprobe that
 * waits for an exec is not put into a process that runs, and then nor is any other of its tracepoint. */
static int open_unstarted(struct attach_point point, struct event event, int leader_fd)
{
    bool leads = leader_fd < 0;
    event.attr.disabled = leads;
    event.attr.enable_on_exec = leads && event.attr.type != PERF_TYPE_TRACEPOINT;
    event.attr.pinned = leads && event.attr.pinned;
    event.attr.exclusive = leads && event.attr.exclusive;
    return attach_point_open(point, &event, leader_fd);
}

/* A try that fails leaves no trace, and the errno is that of the event as it was asked for. */
int try_open_event(struct attach_point point, struct event *event, int leader_fd)
{
    int fd = open_unstarted(point, *event, leader_fd);
    int first_errnum = errno;
    struct event adapted = *event;
    while (fd < 0 && attr_adapt_to_refusal(&adapted.attr, errno))
        fd = open_unstarted(point, adapted, leader_fd);
    if (fd >= 0)
        event->attr = adapted.attr;
    errno = first_errnum;
    return fd;
}

int event_refusal(struct attach_point point, const struct event *event)
{
    struct event copy = *event;
    AUTO_CLOSE int fd = try_open_event(point, &copy, -1);
    return fd < 0 ? errno : 0;
}

bool kernel_accepts(struct perf_event_attr attr)
{
    attr.exclude_kernel = attr.exclude_hv = 1;
    return event_refusal(OWN_THREAD, &(struct event){.attr = attr}) == 0;
}

bool kernel_is_measurable(struct attach_point point)
{
    struct event placeholder = {.attr = placeholder_attr()};
    placeholder.attr.exclude_kernel = 0;
    return event_refusal(point, &placeholder) == 0;
}

/* What the event counts, and on which counters, in a form that any user may open. Only an event that samples
 * can be precise. */
static struct event bare_event(const struct event *event)
{
    enum { LONG_PERIOD = 1 << 30 };
    const struct perf_event_attr *attr = &event->attr;
    bool is_precise = attr->precise_ip && attr->sample_period;
    return (struct event){
        .attr = {.type = attr->type,
                 .config = attr->config,
                 .config1 = attr->config1,
                 .config2 = attr->config2,
                 .bp_type = attr->bp_type,
                 .pinned = attr->pinned,
                 .precise_ip = is_precise ? attr->precise_ip : 0,
                 .sample_period = is_precise ? LONG_PERIOD : 0,
                 .exclude_kernel = 1,
                 .exclude_hv = 1,
                 .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING},
        .config3 = event->config3,
    };
}

static struct attach_point own_thread_on(i32 cpu)
{
    struct attach_point point = OWN_THREAD;
    point.cpu = cpu;
    return point;
}

/* Adds the descriptor to those of its group. Returns 0 or the errno. */
static int open_bare(struct attach_point point, const struct event *event, struct fd_list *group_fds)
{
    struct event bare = bare_event(event);
    int fd = try_open_event(point, &bare, group_fds->count ? group_fds->items[0] : -1);
    if (fd < 0)
        return errno;
    vector_push(group_fds, fd);
    return 0;
}

bool event_is_supported(const struct event *event)
{
    if (event_is_tool(event) || event->probe)
        return true;
    SCOPED(group_request) group = {0};
    vector_push(&group, (struct event_request){.event = event_copy(event)})->event.attr.precise_ip = 0;
    group_request_obey_pmu(&group, NULL);

    struct attach_point point =
        own_thread_on(event->core_kind && event->cpus.count ? (i32)event->cpus.items[0] : ANY_CPU);
    SCOPED(fd_list) fds = {0};
    FOR_EACH (member, &group)
        if (refusal_means_unsupported(&event->attr, open_bare(point, &member->event, &fds)))
            return false;
    return true;
}

/* Starts the members that need a counter, and says whether the kernel took the group. One that it refuses
 * even alone tells nothing of what fits, and is passed over: so are those of PMUs that cannot leave the
 * kernel out. */
static bool start_group(struct attach_point point, const struct group_request *group, struct fd_list *fds)
{
    FOR_EACH (member, group) {
        const struct event *event = &member->event;
        if (!event_needs_counter(event) || open_bare(point, event, fds) == 0)
            continue;
        SCOPED(fd_list) alone = {0};
        if (open_bare(point, event, &alone) == 0)
            return false;
    }
    if (fds->count)
        ioctl(fds->items[0], PERF_EVENT_IOC_ENABLE, 0);
    return true;
}

static bool gets_a_counter(int fd)
{
    struct {
        u64 value;
        u64 running;
    } count = {0};
    u64 deadline = monotonic_ns() + PATIENCE;
    while (!count.running && monotonic_ns() < deadline)
        if (read(fd, &count, sizeof count) != sizeof count)
            return false;
    return count.running > 0;
}

static bool runs_at(struct attach_point point, const struct group_request *group,
                    const struct request_list *others)
{
    SCOPED(fd_list) pinned = {0};
    for (size_t i = 0; others && i < others->count; i++) {
        const struct group_request *other = &others->items[i];
        SCOPED(fd_list) fds = {0};
        if (other->count && other->items[0].event.attr.pinned)
            start_group(point, other, &fds);
        while (fds.count)
            vector_push(&pinned, fds.items[--fds.count]);
    }
    SCOPED(fd_list) own = {0};
    return start_group(point, group, &own) && (!own.count || gets_a_counter(own.items[0]));
}

/* Returns the CPU, or ANY_CPU if this thread may run on none of them. */
static i32 move_to_one_of(const struct id_list *cpus)
{
    FOR_EACH (cpu, cpus) {
        cpu_set_t only;
        CPU_ZERO(&only);
        CPU_SET(*cpu, &only);
        if (sched_setaffinity(0, sizeof only, &only) == 0)
            return (i32)*cpu;
    }
    return ANY_CPU;
}

bool group_runs(const struct group_request *group, const struct request_list *others)
{
    if (!group->count || !group->items[0].event.core_kind)
        return runs_at(OWN_THREAD, group, others);
    cpu_set_t usual;
    if (sched_getaffinity(0, sizeof usual, &usual) != 0)
        return true;
    i32 cpu = move_to_one_of(&group->items[0].event.cpus);
    bool runs = cpu == ANY_CPU || runs_at(own_thread_on(cpu), group, others);
    sched_setaffinity(0, sizeof usual, &usual);
    return runs;
}

bool breakpoints_fit(const struct group_request *events)
{
    SCOPED(fd_list) fds = {0};
    FOR_EACH (request, events) {
        if (request->event.attr.type != PERF_TYPE_BREAKPOINT)
            continue;
        int fd = open_unstarted(OWN_THREAD, bare_event(&request->event), -1);
        if (fd >= 0)
            vector_push(&fds, fd);
        else if (errno == ENOSPC)
            return false;
    }
    return true;
}

u32 count_free_counters(const char *event_name)
{
    enum { MOST_COUNTERS = 32 };
    SCOPED(group_request) copies = {0};
    if (!succeeded(group_request_parse(&copies, event_name)) || !kernel_accepts(placeholder_attr()) ||
        !event_is_supported(&copies.items[0].event))
        return 0;
    while (copies.count <= MOST_COUNTERS && group_runs(&copies, NULL))
        vector_push(&copies, event_request_copy(&copies.items[0]));
    return (u32)copies.count - 1;
}
