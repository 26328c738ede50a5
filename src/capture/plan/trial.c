#include "capture/plan/trial.h"

#include "capture/plan/probe.h"
#include "host/permissions.h"

#include <errno.h>

struct trial {
    const struct trial_settings *settings;
    bool may_measure_kernel;

    /* Of the group that is being tried. */
    const struct request_list *others;
    size_t first_event; /* the number of its leader among all events */
    struct attach_point point;
    bool dissolves;
};

static bool is_to_be_opened(const struct trial *trial, const struct group_request *group,
                            const struct event_request *member)
{
    size_t event = trial->first_event + (size_t)(member - group->items);
    return !event_is_tool(&member->event) && event_was_opened(trial->settings->outcomes, event);
}

static void narrow_to_user_space(struct trial *trial, struct event_request *request)
{
    struct perf_event_attr *attr = &request->event.attr;
    event_request_restrict(request, 'u');
    attr->exclude_callchain_kernel = (attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
    trial->may_measure_kernel = false;
    notes_add(trial->settings->notes, NOTE_USER_SPACE_ONLY,
              "This user may measure only user space, so events are marked :u. 'cohort doctor' "
              "says how to get the rest.");
}

/* Returns 0 or the errno. */
static int open_alone(const struct trial *trial, const struct perf_event_attr *attr)
{
    int fd = probe_open(trial->point, *attr, -1);
    if (fd < 0)
        return errno;
    if (attr->type == PERF_TYPE_TRACEPOINT)
        vector_push(trial->settings->kept_fds, fd);
    else
        close(fd);
    return 0;
}

/* Asks for less until the kernel takes the event. Returns 0, or the errno of the last refusal. */
static int settle(struct trial *trial, struct event_request *request)
{
    struct perf_event_attr *attr = &request->event.attr;
    if (request->wants_most_precise)
        attr->precise_ip = event_needs_counter(&request->event) ? MOST_PRECISE : 0;
    for (;;) {
        int errnum = open_alone(trial, attr);
        bool is_denied = errnum == EACCES || errnum == EPERM;
        if (is_denied && !request->has_privilege && !attr->exclude_kernel)
            narrow_to_user_space(trial, request);
        else if (errnum == EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host)
            attr->exclude_guest = 1; /* some PMUs cannot count guests */
        else if (errnum && request->wants_most_precise && attr->precise_ip)
            attr->precise_ip--;
        else
            return errnum;
    }
}

static bool is_denied_the_kernel(const struct trial *trial)
{
    struct perf_event_attr attr = placeholder_attr();
    attr.exclude_kernel = 0;
    return !trial->may_measure_kernel || probe_refusal(trial->point, &attr) != 0;
}

/* Some refusals are not of the event, but of the cgroup or the clock. NULL for any other. */
static struct error *blame_circumstance(const struct trial *trial, const struct event *event, int errnum)
{
    struct attach_point without_cgroup = trial->point;
    without_cgroup.cgroup_fd = -1;
    if (errnum == ENOENT && event->cgroup && probe_refusal(without_cgroup, &event->attr) == 0)
        return error_hint(error_new(ERROR_BAD_CGROUP,
                                    "cannot open %s in the cgroup %s: the kernel gives that cgroup no events",
                                    event->name, event->cgroup),
                          "It may have been removed, or lack the perf_event controller. In a fresh cgroup2, "
                          "that comes with the first controller that cgroup.subtree_control enables.");
    struct perf_event_attr without_clock = event->attr;
    without_clock.use_clockid = 0;
    if (errnum == EINVAL && event->attr.use_clockid && probe_refusal(trial->point, &without_clock) == 0)
        return error_hint(
            error_new(ERROR_EVENT_REFUSED, "-k: the kernel cannot time the samples of %s by that clock",
                      event->name),
            "Hardware events and breakpoints need a clock that is safe in any interrupt: use monotonic or "
            "monotonic_raw.");
    return NULL;
}

/* Counting goes on without an event that is missing or forbidden. Any other refusal is an error. */
static struct error *leave_out(const struct trial *trial, size_t number, const struct event *event,
                               const struct event *leader, int errnum, enum event_status status)
{
    bool is_expected = status == EVENT_FORBIDDEN || refusal_means_unsupported(&event->attr, errnum);
    if (trial->settings->requires_all || !is_expected)
        return attach_point_explain_refusal(trial->point, event, leader, errnum);
    SCOPED(diagnosis) diagnosis = diagnose_refusal(&event->attr, trial->point.thread.tid, errnum);
    outcome_list_set(trial->settings->outcomes, number, status, diagnosis.cause);
    return NULL;
}

static struct error *try_alone(struct trial *trial, size_t number, struct event_request *request,
                               const struct event *leader)
{
    int errnum = settle(trial, request);
    const struct event *event = &request->event;
    bool reads_zero = !errnum && event->attr.exclude_kernel && event_is_of_kernel(event);
    bool cannot_leave_kernel_out = errnum == EINVAL && event->attr.type >= PERF_TYPE_MAX &&
                                   !request->has_privilege && event->attr.exclude_kernel;
    if ((reads_zero || cannot_leave_kernel_out) && is_denied_the_kernel(trial)) {
        struct event with_kernel = *event;
        with_kernel.attr.exclude_kernel = 0;
        return leave_out(trial, number, &with_kernel, leader, EACCES, EVENT_FORBIDDEN);
    }
    if (reads_zero)
        notes_add(trial->settings->notes, NOTE_KERNEL_ONLY_EVENT,
                  "%s happens only in the kernel, so in user space it is always 0.", event->name);
    if (!errnum)
        return NULL;
    TRY(blame_circumstance(trial, event, errnum));
    return leave_out(trial, number, event, leader, errnum, EVENT_UNSUPPORTED);
}

/* The first member that a group has no room for. */
struct misfit {
    const struct event_request *member; /* NULL if all fit */
    int errnum;                         /* 0 if the kernel takes it, but then never runs the group */
};

static struct misfit find_refused_member(const struct trial *trial, const struct group_request *group,
                                         struct fd_list *fds)
{
    FOR_EACH (member, group) {
        if (!is_to_be_opened(trial, group, member))
            continue;
        int fd = probe_open(trial->point, member->event.attr, fds->count ? fds->items[0] : -1);
        if (fd < 0)
            return (struct misfit){member, errno};
        vector_push(fds, fd);
    }
    return (struct misfit){0};
}

static bool first_members_run(const struct trial *trial, const struct group_request *group, size_t count)
{
    SCOPED(group_request) opened = {0};
    for (size_t i = 0; i < count; i++)
        if (is_to_be_opened(trial, group, &group->items[i]))
            vector_push(&opened, event_request_copy(&group->items[i]));
    return group_runs(&opened, trial->others);
}

static struct misfit find_misfit(const struct trial *trial, const struct group_request *group)
{
    SCOPED(fd_list) fds = {0};
    struct misfit refused = find_refused_member(trial, group, &fds);
    if (refused.member)
        return refused;
    if (!group_request_needs_counters(group) || event_is_uncore(&group->items[0].event) ||
        first_members_run(trial, group, group->count))
        return (struct misfit){0};
    size_t fitting = 1;
    while (fitting + 1 < group->count && first_members_run(trial, group, fitting + 1))
        fitting++;
    return (struct misfit){.member = &group->items[fitting]};
}

static bool is_weak(const struct group_request *group)
{
    FOR_EACH (member, group)
        if (member->is_weak && !member->reads_group)
            return true;
    return false;
}

static struct error *try_together(struct trial *trial, const struct group_request *group)
{
    struct misfit misfit = find_misfit(trial, group);
    if (!misfit.member || misfit.errnum == ESRCH)
        return NULL;
    const struct event *leader = &group->items[0].event;
    const struct event *event = &misfit.member->event;
    ptrdiff_t place = misfit.member - group->items;
    if (is_weak(group) && misfit.errnum != ENOSPC) {
        notes_add(trial->settings->notes, NOTE_GROUP_SPLIT,
                  "The weak group of %s has no room for %s (member %td), so it was split into plain events.",
                  leader->name, event->name, place);
        trial->dissolves = true;
        return NULL;
    }
    if (misfit.errnum && misfit.errnum != EINVAL)
        return attach_point_explain_refusal(trial->point, event, leader, misfit.errnum);
    AUTO_FREE char *failure = attach_point_describe_failure(trial->point, event, leader);
    const char *cause = misfit.errnum
                            ? "for lack of counters or because it spans two PMUs"
                            : "and would never run, as a pinned event or the NMI watchdog holds a counter";
    return error_hint(
        error_new(ERROR_GROUP_DOES_NOT_FIT, "%s: the group does not fit with it as member %td, %s", failure,
                  place, cause),
        "Make the group smaller, add :W to let cohort split it, or ask for a --metric and let cohort plan "
        "the groups.");
}

static const struct event *first_bound_member(const struct group_request *group)
{
    FOR_EACH (member, group)
        if (member->event.cpus.count)
            return &member->event;
    return NULL;
}

static struct error *try_group(struct trial *trial, struct group_request *group)
{
    const struct target *target = trial->settings->target;
    SCOPED(placement) placement;
    TRY(placement_init(&placement, &group->items[0].event, first_bound_member(group), target,
                       trial->settings->each_cpu));
    if (!placement.cpus.count)
        return NULL;
    struct target_thread thread = placement.follows_threads ? target_living_thread(target) : ALL_THREADS;
    trial->point = (struct attach_point){thread, placement.cpus.items[0], placement.cgroup_fd};

    const struct event *leader = NULL;
    for (size_t i = 0; i < group->count; i++) {
        struct event_request *member = &group->items[i];
        if (!placement.follows_threads)
            member->event.attr.inherit = 0;
        if (is_to_be_opened(trial, group, member))
            TRY(try_alone(trial, trial->first_event + i, member, leader));
        if (!leader && is_to_be_opened(trial, group, member))
            leader = &member->event;
    }
    return group->count > 1 ? try_together(trial, group) : NULL;
}

/* The thread that we tried on may have ended meanwhile, while others live. */
static struct error *try_on_living_thread(struct trial *trial, struct group_request *group)
{
    AUTO(error) error = try_group(trial, group);
    if (error && error->errnum == ESRCH && trial->settings->target->kind == TARGET_TASKS)
        return try_group(trial, group);
    return TAKE(error);
}

/* Puts a group back in its place, as plain events if it is to be dissolved. Returns how many places it takes.
 */
static size_t put_back(struct request_list *requests, size_t place, struct group_request *group,
                       bool dissolves)
{
    if (!dissolves) {
        requests->items[place] = TAKE(*group);
        return 1;
    }
    struct group_request *plain = vector_splice(requests, place, 1, group->count);
    FOR_EACH (member, group) {
        *plain = (struct group_request){0};
        vector_push(plain, TAKE(*member));
        plain++;
    }
    return group->count;
}

struct error *trial_run(struct request_list *requests, const struct trial_settings *settings)
{
    struct trial trial = {.settings = settings, .may_measure_kernel = true, .others = requests};
    for (size_t place = 0; place < requests->count;) {
        SCOPED(group_request) group = TAKE(requests->items[place]);
        trial.dissolves = false;
        struct error *error = try_on_living_thread(&trial, &group);
        trial.first_event += group.count;
        place += put_back(requests, place, &group, trial.dissolves);
        TRY(error);
    }
    return NULL;
}
