#include "capture/plan/probe.h"

#include "base/clock.h"
#include "base/io/descriptor_lists.h"
#include "events/syntax/parser.h"
#include "host/permissions.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>

/* A few turns of the kernel's rotation, in case others use the counters too. */
#define PATIENCE (25 * NS_PER_MS)

/* Drivers check that a group fits only among events that are on, or are going to be. */
int probe_open(struct attach_point point, struct perf_event_attr attr, int leader_fd)
{
    bool leads = leader_fd < 0;
    attr.disabled = leads;
    attr.enable_on_exec = leads;
    attr.pinned = leads && attr.pinned;
    attr.exclusive = leads && attr.exclusive;
    return attach_point_open(point, &attr, leader_fd);
}

int probe_refusal(struct attach_point point, const struct perf_event_attr *attr)
{
    AUTO_CLOSE int fd = probe_open(point, *attr, -1);
    return fd < 0 ? errno : 0;
}

bool kernel_accepts(struct perf_event_attr attr)
{
    attr.exclude_kernel = attr.exclude_hv = 1;
    return probe_refusal(OWN_THREAD, &attr) == 0;
}

/* What the event counts, in a form that any user may open. */
static struct perf_event_attr bare_attr(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    return (struct perf_event_attr){
        .type = attr->type,
        .config = attr->config,
        .config1 = attr->config1,
        .config2 = attr->config2,
        .bp_type = attr->bp_type,
        .pinned = attr->pinned,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
}

bool event_is_supported(const struct event *event)
{
    struct perf_event_attr attr = bare_attr(event);
    return event_is_tool(event) || !refusal_means_unsupported(&attr, probe_refusal(OWN_THREAD, &attr));
}

enum start { STARTED, NOTHING_TO_START, MEMBER_REFUSED };

/* Starts the members that need a counter. The first descriptor that it adds is their leader's. */
static enum start start_on_own_thread(const struct group_request *group, struct fd_list *fds)
{
    int leader_fd = -1;
    FOR_EACH (member, group) {
        if (!event_needs_counter(&member->event))
            continue;
        int fd = probe_open(OWN_THREAD, bare_attr(&member->event), leader_fd);
        if (fd < 0)
            return leader_fd < 0 ? NOTHING_TO_START : MEMBER_REFUSED;
        vector_push(fds, fd);
        if (leader_fd < 0)
            leader_fd = fd;
    }
    if (leader_fd < 0)
        return NOTHING_TO_START;
    ioctl(leader_fd, PERF_EVENT_IOC_ENABLE, 0);
    return STARTED;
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

static bool runs_on_this_core(const struct group_request *group, const struct request_list *others)
{
    SCOPED(fd_list) pinned = {0};
    for (size_t i = 0; others && i < others->count; i++)
        if (others->items[i].count && others->items[i].items[0].event.attr.pinned)
            start_on_own_thread(&others->items[i], &pinned);

    SCOPED(fd_list) own = {0};
    enum start start = start_on_own_thread(group, &own);
    return start == STARTED ? gets_a_counter(own.items[0]) : start == NOTHING_TO_START;
}

bool group_runs(const struct group_request *group, const struct request_list *others)
{
    if (!group->count || !group->items[0].event.core_kind)
        return runs_on_this_core(group, others);
    cpu_set_t of_kind;
    CPU_ZERO(&of_kind);
    FOR_EACH (cpu, &group->items[0].event.cpus)
        CPU_SET(*cpu, &of_kind);
    cpu_set_t usual;
    if (sched_getaffinity(0, sizeof usual, &usual) != 0 ||
        sched_setaffinity(0, sizeof of_kind, &of_kind) != 0)
        return true;
    bool runs = runs_on_this_core(group, others);
    sched_setaffinity(0, sizeof usual, &usual);
    return runs;
}

bool breakpoints_fit(const struct group_request *events)
{
    SCOPED(fd_list) fds = {0};
    FOR_EACH (request, events) {
        if (request->event.attr.type != PERF_TYPE_BREAKPOINT)
            continue;
        int fd = probe_open(OWN_THREAD, bare_attr(&request->event), -1);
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
    if (!succeeded(group_request_parse(&copies, event_name)) || !kernel_accepts(copies.items[0].event.attr))
        return 0;
    while (copies.count <= MOST_COUNTERS && group_runs(&copies, NULL))
        vector_push(&copies, event_request_copy(&copies.items[0]));
    return (u32)copies.count - 1;
}
