#include "capture/trial.h"

#include "base/clock.h"
#include "events/names.h"
#include "host/permissions.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>

/* A few turns of the kernel's rotation, in case others use the counters too. */
#define PATIENCE (25 * NS_PER_MS)

static const struct site own_site = {.cpu = ANY_CPU, .cgroup_fd = -1};

void leftovers_deinit(struct leftovers *leftovers)
{
    while (leftovers->count)
        close(leftovers->items[--leftovers->count]);
    vector_deinit(leftovers);
}

/* Drivers check that a group fits only among events that are on, or are going to be. */
static int open_for_trial(struct site site, struct perf_event_attr attr, int leader_fd)
{
    attr.disabled = attr.enable_on_exec = leader_fd < 0;
    attr.pinned &= leader_fd < 0;
    attr.exclusive &= leader_fd < 0;
    return site_open(site, &attr, leader_fd);
}

static int errno_of_trial(struct site site, const struct perf_event_attr *attr)
{
    AUTO_CLOSE int fd = open_for_trial(site, *attr, -1);
    return fd < 0 ? errno : 0;
}

bool kernel_accepts(struct perf_event_attr attr)
{
    attr.exclude_kernel = attr.exclude_hv = 1;
    return errno_of_trial(own_site, &attr) == 0;
}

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
    return event_is_tool(event) || !refusal_means_unsupported(&attr, errno_of_trial(own_site, &attr));
}

/* Returns the leader's descriptor; -1 if no member takes part; or -2 if one is refused. */
static int start_on_own_thread(const struct event *members, size_t count, struct leftovers *open)
{
    int leader = -1;
    for (const struct event *event = members; event < members + count; event++) {
        if (event->absence || !event_needs_counter(event))
            continue;
        int fd = open_for_trial(own_site, bare_attr(event), leader);
        if (fd < 0)
            return leader < 0 ? -1 : -2;
        vector_push(open, fd);
        leader = leader < 0 ? fd : leader;
    }
    if (leader >= 0)
        ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
    return leader;
}

static bool runs_here(const struct event *members, size_t count, const struct event_list *others)
{
    SCOPED(leftovers) open = {0};
    FOR_EACH (group, &others->groups) {
        const struct event *leader = &others->events.items[group->leader];
        if (leader->attr.pinned && leader != members)
            start_on_own_thread(leader, group->size, &open);
    }
    int leader = start_on_own_thread(members, count, &open);
    struct {
        u64 value, running;
    } read_out = {0};
    for (u64 deadline = monotonic_ns() + PATIENCE;
         leader >= 0 && !read_out.running && monotonic_ns() < deadline;)
        if (read(leader, &read_out, sizeof read_out) != sizeof read_out)
            return false;
    return leader == -1 || read_out.running;
}

bool group_runs(const struct event *members, size_t count, const struct event_list *others)
{
    if (!members->core_kind)
        return runs_here(members, count, others);
    cpu_set_t before, kind;
    CPU_ZERO(&kind);
    FOR_EACH (cpu, &members->cpus)
        CPU_SET(*cpu, &kind);
    if (sched_getaffinity(0, sizeof before, &before) != 0 || sched_setaffinity(0, sizeof kind, &kind) != 0)
        return true;
    bool runs = runs_here(members, count, others);
    sched_setaffinity(0, sizeof before, &before);
    return runs;
}

bool breakpoints_fit(const struct event_list *events, u32 pass)
{
    SCOPED(leftovers) open = {0};
    FOR_EACH (event, &events->events) {
        if (event->pass != pass || event->attr.type != PERF_TYPE_BREAKPOINT)
            continue;
        int fd = open_for_trial(own_site, bare_attr(event), -1);
        if (fd >= 0)
            vector_push(&open, fd);
        else if (errno == ENOSPC)
            return false;
    }
    return true;
}

struct trial {
    const struct trial_request *request;
    struct leftovers *leftovers;
    struct notes *notes;
    struct site site;
    bool may_measure_kernel;
};

static void narrow_to_user_space(struct trial *trial, struct event *event)
{
    event->attr.exclude_kernel = event->attr.exclude_hv = 1;
    event->attr.exclude_callchain_kernel = (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
    AUTO_FREE char *old_name = TAKE(event->name);
    event->name = event_name_with_modifier(old_name, 'u');
    trial->may_measure_kernel = false;
    notes_add(trial->notes, NOTE_USER_SPACE_ONLY,
              "This user may measure only user space, so events are marked :u. 'cohort doctor' "
              "says how to get the rest.");
}

/* Settles an event's attr by opening it alone. Returns 0 or the errno. */
static int settle(struct trial *trial, struct event *event)
{
    struct perf_event_attr *attr = &event->attr;
    if (event->wants_most_precise)
        attr->precise_ip = event_needs_counter(event) ? 3 : 0;
    for (;;) {
        int fd = open_for_trial(trial->site, *attr, -1), errnum = errno;
        if (fd >= 0 && attr->type == PERF_TYPE_TRACEPOINT)
            vector_push(trial->leftovers, fd);
        else if (fd >= 0)
            close(fd);
        if (fd >= 0)
            return 0;

        if ((errnum == EACCES || errnum == EPERM) && !event->has_privilege && !attr->exclude_kernel)
            narrow_to_user_space(trial, event);
        else if (errnum == EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host)
            attr->exclude_guest = 1; /* some PMUs cannot count guests */
        else if (event->wants_most_precise && attr->precise_ip)
            attr->precise_ip--;
        else
            return errnum;
    }
}

static bool is_denied_the_kernel(struct trial *trial)
{
    struct perf_event_attr attr = placeholder_attr();
    attr.exclude_kernel = 0;
    return !trial->may_measure_kernel || errno_of_trial(trial->site, &attr);
}

static struct error *try_alone(struct trial *trial, struct event *event, const struct event *leader)
{
    int errnum = settle(trial, event);
    struct event asked = *event;
    bool reads_zero = !errnum && event->attr.exclude_kernel && event_is_of_kernel(event);
    /* A PMU that cannot leave the kernel out is as forbidden as an event that happens only there. */
    bool needs_kernel = reads_zero || (errnum == EINVAL && event->attr.type >= PERF_TYPE_MAX &&
                                       !event->has_privilege && event->attr.exclude_kernel);
    if (needs_kernel && is_denied_the_kernel(trial)) {
        errnum = EACCES;
        asked.attr.exclude_kernel = 0;
        event->is_forbidden = true;
    } else if (reads_zero) {
        notes_add(trial->notes, NOTE_KERNEL_ONLY_EVENT,
                  "%s happens only in the kernel, so in user space it is always 0.", event->name);
    }
    if (!errnum)
        return NULL;
    if (errnum == ENOENT && event->cgroup &&
        errno_of_trial((struct site){trial->site.thread, trial->site.cpu, -1}, &event->attr) == 0)
        return error_hint(error_new(ERROR_BAD_CGROUP,
                                    "cannot open %s in the cgroup %s: the kernel gives that cgroup no events",
                                    event->name, event->cgroup),
                          "It may have been removed, or lack the perf_event controller. In a fresh cgroup2, "
                          "that comes with the first controller that cgroup.subtree_control enables.");
    struct perf_event_attr without_clock = event->attr;
    without_clock.use_clockid = 0;
    if (errnum == EINVAL && event->attr.use_clockid && errno_of_trial(trial->site, &without_clock) == 0)
        return error_hint(
            error_new(ERROR_EVENT_REFUSED, "-k: the kernel cannot time the samples of %s by that clock",
                      event->name),
            "Hardware events and breakpoints need a clock that is safe in any interrupt: use monotonic or "
            "monotonic_raw.");
    if (trial->request->require_all ||
        !(event->is_forbidden || refusal_means_unsupported(&event->attr, errnum)))
        return site_explain_refusal(trial->site, &asked, leader, errnum);

    SCOPED(diagnosis) diagnosis = diagnose_refusal(&asked.attr, trial->site.thread.tid, errnum);
    event->absence = TAKE(diagnosis.cause);
    return NULL;
}

/* The first member that the group has no room for, with the kernel's errno or 0; or NULL. */
static const struct event *find_misfit(struct trial *trial, u32 group, int *errnum)
{
    const struct event_list *events = trial->request->events;
    const struct event *first = &events->events.items[events->groups.items[group].leader];
    size_t size = events->groups.items[group].size;
    SCOPED(leftovers) open = {0};
    FOR_EACH_MEMBER (event, events, group) {
        if (event->absence || event_is_tool(event))
            continue;
        int fd = open_for_trial(trial->site, event->attr, open.count ? open.items[0] : -1);
        *errnum = fd < 0 ? errno : 0;
        if (fd < 0)
            return event;
        vector_push(&open, fd);
    }
    if (!event_group_can_rotate(events, group) || (first->cpus.count && !first->core_kind) ||
        group_runs(first, size, events))
        return NULL;
    size_t fitting = 1;
    while (fitting + 1 < size && group_runs(first, fitting + 1, events))
        fitting++;
    return first + fitting;
}

static struct error *try_together(struct trial *trial, u32 group)
{
    struct event_list *events = trial->request->events;
    const struct event *leader = &events->events.items[events->groups.items[group].leader];
    int errnum = 0;
    const struct event *misfit = find_misfit(trial, group, &errnum);
    if (!misfit || errnum == ESRCH)
        return NULL;
    bool is_weak = false;
    FOR_EACH_MEMBER (event, events, group)
        is_weak |= event->is_weak && !event->reads_group;
    if (is_weak && errnum != ENOSPC) {
        notes_add(trial->notes, NOTE_GROUP_SPLIT,
                  "The weak group of %s has no room for %s (member %u), so it was split into plain events.",
                  leader->name, misfit->name, misfit->member);
        event_list_dissolve(events, group);
        return NULL;
    }
    if (errnum && errnum != EINVAL)
        return site_explain_refusal(trial->site, misfit, leader, errnum);
    AUTO_FREE char *failure = site_describe_failure(trial->site, misfit, leader);
    return error_hint(
        error_new(ERROR_GROUP_DOES_NOT_FIT, "%s: the group does not fit with it as member %u, %s", failure,
                  misfit->member,
                  errnum ? "for lack of counters or because it spans two PMUs"
                         : "and would never run, as a pinned event or the NMI watchdog holds a counter"),
        "Make the group smaller, add :W to let cohort split it, or ask for a --metric and let cohort plan "
        "the groups.");
}

static struct error *try_group(struct trial *trial, u32 group)
{
    const struct trial_request *request = trial->request;
    struct event_list *events = request->events;
    SCOPED(placement) placement;
    TRY(placement_init(&placement, events, group, request->target, request->each_cpu));
    if (!placement.cpus.count)
        return NULL;
    struct target_thread thread = placement.follows_threads ? target_living_thread(request->target)
                                                            : (struct target_thread){ANY_THREAD, ANY_THREAD};
    trial->site = (struct site){thread, placement.cpus.items[0], placement.cgroup_fd};

    const struct event *leader = NULL;
    FOR_EACH_MEMBER (event, events, group) {
        event->attr.inherit &= placement.follows_threads;
        if (event->absence || event_is_tool(event))
            continue;
        TRY(try_alone(trial, event, leader));
        leader = leader || event->absence ? leader : event;
    }
    return events->groups.items[group].size > 1 ? try_together(trial, group) : NULL;
}

struct error *trial_run(const struct trial_request *request, struct leftovers *leftovers, struct notes *notes)
{
    struct trial trial = {
        .request = request, .leftovers = leftovers, .notes = notes, .may_measure_kernel = true};
    for (u32 group = 0; group < request->events->groups.count; group++) {
        struct error *error = try_group(&trial, group);
        /* The thread that we tried on has ended meanwhile, but others may live. */
        if (error && error->errnum == ESRCH && request->target->kind == TARGET_TASKS) {
            error_destroy(error);
            error = try_group(&trial, group);
        }
        TRY(error);
    }
    return NULL;
}
