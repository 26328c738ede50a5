#include "capture/plan/trial.h"

#include "capture/plan/capabilities.h"
#include "capture/plan/nearest.h"
#include "capture/plan/pmu_rules.h"
#include "host/permissions.h"
#include "host/pmus.h"

#include <errno.h>

struct trial {
    const struct trial_settings *settings;
    bool may_measure_kernel;

    /* Of the group that is being tried. */
    const struct request_list *others;
    size_t first_event; /* the number of its leader among all events */
    struct attach_point point;
    unsigned most_precise; /* that a member with :P may be */
    bool dissolves;
};

static bool is_to_be_opened(const struct trial *trial, const struct group_request *group,
                            const struct event_request *member)
{
    size_t event = trial->first_event + (size_t)(member - group->items);
    return !event_is_tool(&member->event) && event_was_opened(trial->settings->outcomes, event);
}

static void explain_narrowing(struct notes *notes)
{
    struct permissions permissions = permissions_read();
    if (permissions_allow(&permissions, REACH_KERNEL)) {
        notes_add(notes, NOTE_USER_SPACE_ONLY,
                  "The kernel allows only user space to be measured, so events are marked :u. 'cohort "
                  "doctor' may say why.");
        return;
    }
    SCOPED(diagnosis) diagnosis = diagnose_reach(&permissions, REACH_KERNEL);
    notes_add(notes, NOTE_USER_SPACE_ONLY, "Events are marked :u for user space, as %s. %s", diagnosis.cause,
              diagnosis.cure);
}

static void narrow_to_user_space(struct trial *trial, struct event_request *request)
{
    struct perf_event_attr *attr = &request->event.attr;
    event_request_restrict(request, 'u');
    attr->exclude_callchain_kernel = (attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;
    trial->may_measure_kernel = false;
    explain_narrowing(trial->settings->notes);
}

/* The members that are open, as a group. */
struct open_group {
    struct fd_list fds;
    int leader_fd; /* or -1 */
    const struct event *leader;
};

static void open_group_deinit(struct open_group *group)
{
    fd_list_deinit(&group->fds);
}

/* Returns 0 or the errno. */
static int open_member(const struct trial *trial, struct event *event, struct open_group *group)
{
    int fd = try_open_event(trial->point, event, group->leader_fd);
    if (fd < 0)
        return errno;
    vector_push(event->attr.type == PERF_TYPE_TRACEPOINT ? trial->settings->kept_fds : &group->fds, fd);
    if (!group->leader) {
        group->leader = event;
        group->leader_fd = fd;
    }
    return 0;
}

/* Asks for less until the kernel takes the event into the group. Returns 0, or the errno of the last refusal.
 */
static int settle(struct trial *trial, struct event_request *request, struct open_group *group)
{
    struct perf_event_attr *attr = &request->event.attr;
    if (request->wants_most_precise)
        attr->precise_ip = event_needs_counter(&request->event) && attr->sample_period
                               ? trial->most_precise & MOST_PRECISE
                               : 0;
    for (;;) {
        int errnum = open_member(trial, &request->event, group);
        bool is_denied = errnum == EACCES || errnum == EPERM;
        if (is_denied && !request->has_privilege && !attr->exclude_kernel)
            narrow_to_user_space(trial, request);
        else if (errnum && request->wants_most_precise && attr->precise_ip)
            attr->precise_ip--;
        else
            return errnum;
    }
}

static bool opens_without_lbr_calls(const struct trial *trial, const struct event *event)
{
    struct event plain = *event;
    plain.attr.sample_type &= ~(u64)PERF_SAMPLE_BRANCH_STACK;
    plain.attr.branch_sample_type = 0;
    return (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) &&
           event_refusal(trial->point, &plain) == 0;
}

static struct error *refuse_lbr_calls(const struct event *event)
{
    const char *cause = event_needs_counter(event)
                            ? "this CPU keeps no call stack in an LBR; Intel's do since Haswell, but few "
                              "virtual machines pass it on"
                            : "only the hardware events of Intel's CPUs come with the LBR";
    return error_hint(
        error_new(ERROR_UNSUPPORTED_EVENT, "cannot take LBR call stacks with %s: %s", event->name, cause),
        "The nearest thing is --call-graph dwarf, which needs no frame pointers either.");
}

/* Some refusals are not of the event, but of the cgroup, the clock or the LBR. NULL for any other. */
static struct error *blame_circumstance(const struct trial *trial, const struct event *event, int errnum)
{
    struct attach_point without_cgroup = trial->point;
    without_cgroup.cgroup_fd = -1;
    if (errnum == ENOENT && event->cgroup && event_refusal(without_cgroup, event) == 0)
        return error_hint(error_new(ERROR_BAD_CGROUP,
                                    "cannot open %s in the cgroup %s: the kernel gives that cgroup no events",
                                    event->name, event->cgroup),
                          "It may have been removed, or lack the perf_event controller. In a fresh cgroup2, "
                          "that comes with the first controller that cgroup.subtree_control enables.");
    struct event without_clock = *event;
    without_clock.attr.use_clockid = 0;
    if (errnum == EINVAL && event->attr.use_clockid && event_refusal(trial->point, &without_clock) == 0)
        return error_hint(error_new(ERROR_EVENT_REFUSED,
                                    "-k: the kernel cannot time the samples of %s by that clock",
                                    event->name),
                          "Hardware events and breakpoints need an NMI-safe clock: use monotonic or "
                          "monotonic_raw.");
    return opens_without_lbr_calls(trial, event) ? refuse_lbr_calls(event) : NULL;
}

/* Counting goes on without an event that is missing or forbidden. Any other refusal is an error. */
static struct error *leave_out(const struct trial *trial, size_t number, const struct event *event,
                               const struct event *leader, int errnum, enum event_status status)
{
    bool is_missing = refusal_means_unsupported(&event->attr, errnum);
    AUTO_FREE char *nearest = is_missing ? nearest_supported_event(event) : NULL;
    if (trial->settings->requires_all || !(is_missing || status == EVENT_FORBIDDEN)) {
        struct error *error = attach_point_explain_refusal(trial->point, event, leader, errnum);
        return nearest ? error_hint(error, "The nearest event here is %s.", nearest) : error;
    }
    SCOPED(diagnosis) diagnosis = diagnose_refusal(&event->attr, trial->point.thread.tid, errnum);
    AUTO_FREE char *reason = nearest
                                 ? text_format("%s; the nearest event here is %s", diagnosis.cause, nearest)
                                 : text_copy(diagnosis.cause);
    outcome_list_set(trial->settings->outcomes, number, status, reason);
    return NULL;
}

/* An event that happens only in the kernel is of no use without it, and some PMUs cannot leave it out. */
static bool lacks_the_kernel(const struct trial *trial, const struct event_request *request, int errnum)
{
    const struct event *event = &request->event;
    if (!event->attr.exclude_kernel)
        return false;
    bool reads_zero = !errnum && event_is_of_kernel(event);
    bool cannot_leave_it_out =
        errnum == EINVAL && event->attr.type >= PERF_TYPE_MAX && !request->has_privilege;
    return (reads_zero || cannot_leave_it_out) &&
           !(trial->may_measure_kernel && kernel_is_measurable(trial->point));
}

/* Decides what becomes of an event that the kernel took, or refused for what it is itself. */
static struct error *judge_member(const struct trial *trial, size_t number,
                                  const struct event_request *request, const struct event *leader, int errnum)
{
    const struct event *event = &request->event;
    if (lacks_the_kernel(trial, request, errnum)) {
        struct event with_kernel = *event;
        with_kernel.attr.exclude_kernel = 0;
        return leave_out(trial, number, &with_kernel, leader, EACCES, EVENT_FORBIDDEN);
    }
    if (errnum) {
        TRY(blame_circumstance(trial, event, errnum));
        return leave_out(trial, number, event, leader, errnum, EVENT_UNSUPPORTED);
    }
    if (event->attr.exclude_kernel && event_is_of_kernel(event))
        notes_add(trial->settings->notes, NOTE_KERNEL_ONLY_EVENT,
                  "%s happens only in the kernel, so in user space it is always 0.", event->name);
    return NULL;
}

/* The first member that a group has no room for. */
struct misfit {
    const struct event_request *member; /* NULL if all fit */
    int errnum;                         /* 0 if the kernel takes it, but then never runs the group */
};

/* ENODATA says only that it wants its companion. */
static bool would_open_alone(struct trial *trial, struct event_request *request)
{
    SCOPED(open_group) alone = {.leader_fd = -1};
    int errnum = settle(trial, request, &alone);
    return !errnum || errnum == ENODATA;
}

/* Each member is tried in its group, since some PMUs take an event only there. */
static struct error *open_members(struct trial *trial, struct group_request *group, struct misfit *misfit)
{
    SCOPED(open_group) open = {.leader_fd = -1};
    for (size_t i = 0; i < group->count; i++) {
        struct event_request *member = &group->items[i];
        if (!is_to_be_opened(trial, group, member))
            continue;
        const struct event *leader = open.leader;
        int errnum = settle(trial, member, &open);
        if (errnum && leader && would_open_alone(trial, member)) {
            *misfit = (struct misfit){member, errnum};
            return NULL;
        }
        TRY(judge_member(trial, trial->first_event + i, member, leader, errnum));
    }
    return NULL;
}

static bool first_members_run(const struct trial *trial, const struct group_request *group, size_t count)
{
    SCOPED(group_request) opened = {0};
    for (size_t i = 0; i < count; i++)
        if (is_to_be_opened(trial, group, &group->items[i]))
            vector_push(&opened, event_request_copy(&group->items[i]));
    return group_runs(&opened, trial->others);
}

static struct misfit find_member_that_stops_group(const struct trial *trial,
                                                  const struct group_request *group)
{
    if (group->count < 2 || !group_request_needs_counters(group) || group_request_has_uncore(group) ||
        first_members_run(trial, group, group->count))
        return (struct misfit){0};
    size_t fitting = 1;
    while (fitting + 1 < group->count && first_members_run(trial, group, fitting + 1))
        fitting++;
    return (struct misfit){.member = &group->items[fitting]};
}

/* The highest precision that cohort chose for a member. */
static unsigned chosen_precision(const struct group_request *group)
{
    unsigned highest = 0;
    FOR_EACH (member, group)
        if (member->wants_most_precise)
            highest = MAX(highest, (unsigned)member->event.attr.precise_ip);
    return highest;
}

/* A precise event can use fewer counters, and on AMD it goes to IBS, which shares a group with nothing. So
 * where a later member finds no room, the earlier ones become less precise. */
static struct error *settle_group(struct trial *trial, struct group_request *group, struct misfit *misfit)
{
    trial->most_precise = MOST_PRECISE;
    for (;;) {
        *misfit = (struct misfit){0};
        TRY(open_members(trial, group, misfit));
        if (!misfit->member)
            *misfit = find_member_that_stops_group(trial, group);
        unsigned precision = MIN(trial->most_precise, chosen_precision(group));
        if (!misfit->member || !precision)
            return NULL;
        trial->most_precise = precision - 1;
    }
}

static bool is_weak(const struct group_request *group)
{
    FOR_EACH (member, group)
        if (member->is_weak && !member->reads_group)
            return true;
    return false;
}

static const char *why_no_room(const struct group_request *group, struct misfit misfit)
{
    if (!misfit.errnum)
        return "and would never run, as a pinned event or the NMI watchdog holds a counter";
    FOR_EACH (member, group)
        if (member->event.attr.precise_ip)
            return "for lack of counters that are so precise; with :P, each member is as precise as it can "
                   "be";
    return "for lack of counters or because it spans two PMUs";
}

static struct error *handle_misfit(struct trial *trial, const struct group_request *group,
                                   struct misfit misfit)
{
    if (!misfit.member || misfit.errnum == ESRCH)
        return NULL;
    const struct event *leader = &group->items[0].event;
    const struct event *event = &misfit.member->event;
    ptrdiff_t place = misfit.member - group->items;
    bool can_be_parted = (size_t)place >= group_request_inseparable_count(group);
    if (is_weak(group) && can_be_parted && misfit.errnum != ENOSPC) {
        notes_add(trial->settings->notes, NOTE_GROUP_SPLIT,
                  "The weak group of %s has no room for %s (member %td), so it was split into plain events.",
                  leader->name, event->name, place);
        trial->dissolves = true;
        return NULL;
    }
    if (misfit.errnum && misfit.errnum != EINVAL)
        return attach_point_explain_refusal(trial->point, event, leader, misfit.errnum);
    AUTO_FREE char *failure = attach_point_describe_failure(trial->point, event, leader);
    const char *cause = why_no_room(group, misfit);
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

    if (!placement.follows_threads)
        FOR_EACH (member, group)
            member->event.attr.inherit = 0;
    struct misfit misfit;
    TRY(settle_group(trial, group, &misfit));
    return handle_misfit(trial, group, misfit);
}

/* The thread that we tried on may have ended meanwhile, while others live. */
static struct error *try_on_living_thread(struct trial *trial, struct group_request *group)
{
    AUTO(error) error = try_group(trial, group);
    if (error && error->errnum == ESRCH && trial->settings->target->kind == TARGET_TASKS)
        return try_group(trial, group);
    return TAKE(error);
}

/* Moves all the members that can do without the leader into plain events, at a place in the list. */
static void dissolve(struct group_request *group, struct request_list *requests, size_t place)
{
    size_t kept = group_request_inseparable_count(group);
    struct group_request *plain = vector_splice(requests, place, 0, group->count - kept);
    for (size_t i = kept; i < group->count; i++, plain++) {
        *plain = (struct group_request){0};
        vector_push(plain, group->items[i]);
    }
    group->count = kept;
    text_replace(&group->name, NULL);
    text_replace(&group->modifiers, NULL);
}

/* The group that is being tried is out of the list, so that it is not its own rival. Those that come of
 * dissolving it are tried in their turn. */
struct error *trial_run(struct request_list *requests, const struct trial_settings *settings)
{
    SCOPED(pmu_snapshot) snapshot;
    pmu_snapshot_init(&snapshot);
    struct trial trial = {.settings = settings, .may_measure_kernel = true, .others = requests};
    for (size_t place = 0; place < requests->count; place++) {
        struct group_request group = TAKE(requests->items[place]);
        trial.dissolves = false;
        struct error *error = try_on_living_thread(&trial, &group);
        if (trial.dissolves)
            dissolve(&group, requests, place + 1);
        trial.first_event += group.count;
        requests->items[place] = group;
        TRY(error);
    }
    return NULL;
}
