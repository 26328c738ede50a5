#include "capture/descriptors.h"

#include "base/clock.h"
#include "base/io/file.h"
#include "capture/trial.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

/* The first attempts to attach want no thread to start meanwhile. Later ones wait, twice as long each time,
 * for the newcomers to end. */
enum { HASTY_ATTEMPTS = 4, ATTEMPTS = 12 };
#define FIRST_WAIT_FOR_NEWCOMERS (8 * NS_PER_MS)

struct opening {
    struct descriptors *descriptors;
    const struct open_request *request;
    struct event_list *events;
    struct target *target;
    VECTOR(struct placement) placements; /* one for each group */
};

static void opening_deinit(struct opening *opening)
{
    FOR_EACH (placement, &opening->placements)
        placement_deinit(placement);
    vector_deinit(&opening->placements);
}

static void close_from(struct descriptors *descriptors, size_t first)
{
    while (descriptors->count > first) {
        const struct descriptor *last = &descriptors->items[--descriptors->count];
        scope_close(&last->yardstick_fd);
        close(last->fd);
    }
}

static void close_all(struct descriptors *descriptors)
{
    close_from(descriptors, 0);
    while (descriptors->anchors.count)
        close(descriptors->anchors.items[--descriptors->anchors.count]);
}

static bool is_present(const struct opening *opening, const struct event *event)
{
    return !event->absence && !event_is_tool(event) && event->pass == opening->request->pass;
}

static bool needs_yardstick(const struct opening *opening, u32 group)
{
    ASSUME(opening->placements.items);
    const struct placement *placement = &opening->placements.items[group];
    return placement->follows_threads && placement->cpus.count && placement->cpus.items[0] != ANY_CPU &&
           event_group_can_rotate(opening->events, group);
}

/* The kernel saves work by swapping a thread's events with those of a child that has inherited them all.
 * After a swap it refuses a member that is opened later. And a child that starts just as the events are
 * switched misses the switch, and can hand its events to the thread, for good. One event that is not
 * inherited rules out swaps. */
static bool needs_anchors(const struct opening *opening)
{
    const struct target *target = opening->target;
    return target->inherit && (target->kind == TARGET_TASKS || opening->request->starts_off);
}

/* Where this is refused, so is the first event, whose error says why. */
static void open_anchor(struct descriptors *descriptors, struct target_thread thread)
{
    struct perf_event_attr attr = placeholder_attr();
    int fd = site_open((struct site){thread, ANY_CPU, -1}, &attr, -1);
    if (fd >= 0)
        vector_push(&descriptors->anchors, fd);
}

static size_t count_needed(const struct opening *opening)
{
    size_t needed = needs_anchors(opening) ? opening->target->threads.count : 0;
    FOR_EACH (event, &opening->events->events) {
        ASSUME(opening->placements.items);
        const struct placement *placement = &opening->placements.items[event->group];
        size_t each =
            (size_t)is_present(opening, event) + (!event->member && needs_yardstick(opening, event->group));
        needed +=
            each * placement->cpus.count * (placement->follows_threads ? opening->target->threads.count : 1);
    }
    return needed;
}

static struct error *make_room(const struct opening *opening)
{
    SCOPED(text_list) in_use = {0};
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    succeeded(file_list_folder("/proc/self/fd", &in_use));

    size_t needed = count_needed(opening) + in_use.count + SPARE_DESCRIPTORS;
    if (needed <= limit.rlim_max)
        return NULL;
    return error_hint(
        error_new(ERROR_DESCRIPTOR_LIMIT, "measuring needs %zu file descriptors, and the hard limit is %llu",
                  needed, (u64)limit.rlim_max),
        "Each event needs one for every thread or CPU. Raise the limit with 'ulimit -n %zu', as root "
        "if need be, or measure fewer events or threads.",
        needed);
}

static struct error *open_yardstick(struct descriptor *leader, const struct event *event, struct site site)
{
    struct perf_event_attr attr = placeholder_attr();
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.inherit = event->attr.inherit;
    attr.enable_on_exec = event->attr.enable_on_exec;
    leader->yardstick_fd = site_open(site, &attr, -1);
    return leader->yardstick_fd < 0 ? site_explain_refusal(site, event, NULL, errno) : NULL;
}

static struct error *open_group(struct opening *opening, u32 group, struct site site)
{
    struct descriptors *descriptors = opening->descriptors;
    size_t first = descriptors->count;
    const struct event *leader = NULL;
    FOR_EACH_MEMBER (event, opening->events, group) {
        if (!is_present(opening, event))
            continue;
        struct descriptor opened = {.event = (u32)(event - opening->events->events.items),
                                    .thread = site.thread,
                                    .cpu = site.cpu,
                                    .yardstick_fd = -1};
        opened.fd = site_open(site, &event->attr, leader ? descriptors->items[first].fd : -1);
        /* That CPU has just gone offline. */
        if (opened.fd < 0 && errno == ENODEV && !leader && site.cpu != ANY_CPU)
            return NULL;
        if (opened.fd < 0)
            return site_explain_refusal(site, event, leader, errno);

        struct descriptor *added = vector_push(descriptors, opened);
        descriptors->items[first].group_size++;
        leader = leader ? leader : event;
        if (ioctl(added->fd, PERF_EVENT_IOC_ID, &added->id) != 0)
            return error_from_errno(errno, "cannot get the id of %s", event->name);
        if (event->filter && ioctl(added->fd, PERF_EVENT_IOC_SET_FILTER, event->filter) != 0)
            return error_hint(
                error_new(ERROR_BAD_FILTER, "the kernel refuses the filter '%s' for %s", event->filter,
                          event->name),
                "A filter compares the fields in the tracepoint's format file, as in 'fd == 1 && count > "
                "10'.");
    }
    return leader && needs_yardstick(opening, group)
               ? open_yardstick(&descriptors->items[first], leader, site)
               : NULL;
}

static struct error *open_groups(struct opening *opening, struct target_thread thread)
{
    if (thread.tid != ANY_THREAD && needs_anchors(opening))
        open_anchor(opening->descriptors, thread);
    for (u32 group = 0; group < opening->placements.count; group++) {
        const struct placement *placement = &opening->placements.items[group];
        if (placement->follows_threads != (thread.tid != ANY_THREAD))
            continue;
        FOR_EACH (cpu, &placement->cpus)
            TRY(open_group(opening, group, (struct site){thread, *cpu, placement->cgroup_fd}));
    }
    return NULL;
}

/* A thread that has ended gets no descriptors, and is no error. */
static struct error *open_running_thread(struct opening *opening, struct target_thread thread)
{
    size_t first = opening->descriptors->count;
    AUTO(error) error = open_groups(opening, thread);
    if (!error)
        return NULL;
    close_from(opening->descriptors, first);
    return error->errnum == ESRCH || thread_has_ended(&thread) ? NULL : TAKE(error);
}

static struct error *open_everywhere(struct opening *opening)
{
    const struct target *target = opening->target;
    TRY(make_room(opening));
    TRY(open_groups(opening, (struct target_thread){ANY_THREAD, ANY_THREAD}));
    if (target->kind == TARGET_WORKLOAD)
        return open_groups(opening, target->threads.items[0]);
    if (target->kind == TARGET_TASKS)
        FOR_EACH (thread, &target->threads)
            TRY(open_running_thread(opening, *thread));
    return NULL;
}

/* The number of threads that are not among target->threads, and still live after `patience`. */
static size_t count_newcomers(const struct target *target, u64 patience)
{
    SCOPED(thread_list) now = {0};
    target_list_threads(target, &now);
    u64 deadline = monotonic_ns() + patience;
    size_t newcomers = 0;
    FOR_EACH (thread, &now) {
        if (bsearch(thread, target->threads.items, target->threads.count, sizeof *thread, compare_threads))
            continue;
        while (monotonic_ns() < deadline && !thread_has_ended(thread))
            usleep(500);
        newcomers += !patience || !thread_has_ended(thread);
    }
    return newcomers;
}

/* A thread that starts while we attach has inherited all of its parent's events, some, or none, and the
 * kernel does not tell which: opening it might count it twice, and leaving it might miss it. So an attempt
 * holds only if no such thread is left by the time that counting starts. */
static struct error *attach(struct opening *opening, struct notes *notes)
{
    struct target *target = opening->target;
    for (int attempt = 0;; attempt++) {
        target_list_threads(target, &target->threads);
        if (!target->threads.count)
            return error_new(ERROR_TARGET_ENDED, "the target ended before it could be measured");
        TRY(open_everywhere(opening));
        u64 patience = attempt < HASTY_ATTEMPTS ? 0 : FIRST_WAIT_FOR_NEWCOMERS << (attempt - HASTY_ATTEMPTS);
        size_t newcomers = target->inherit ? count_newcomers(target, patience) : 0;
        if (!newcomers)
            return NULL;
        if (attempt + 1 == ATTEMPTS) {
            notes_add(notes, NOTE_THREADS_MISSED,
                      "Threads kept starting while the events were opened: up to %zu may go unmeasured.",
                      newcomers);
            return NULL;
        }
        close_all(opening->descriptors);
    }
}

/* The first member that is present leads. It alone is disabled, and the others follow it. */
static void set_start(struct opening *opening, u32 group)
{
    bool starts_at_exec =
        opening->target->kind == TARGET_WORKLOAD && opening->placements.items[group].follows_threads;
    bool leads = true, is_pinned = false, is_exclusive = false;
    FOR_EACH_MEMBER (event, opening->events, group) {
        is_pinned |= event->attr.pinned;
        is_exclusive |= event->attr.exclusive;
    }
    FOR_EACH_MEMBER (event, opening->events, group) {
        event->attr.disabled = leads;
        event->attr.pinned = leads && is_pinned;
        event->attr.exclusive = leads && is_exclusive;
        event->attr.enable_on_exec =
            leads && starts_at_exec && (!opening->request->starts_off || event_is_placeholder(event));
        leads = leads && !is_present(opening, event);
    }
}

static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

struct error *descriptors_open(struct descriptors *descriptors, const struct open_request *request,
                               struct notes *notes)
{
    *descriptors = (struct descriptors){.events = request->events};
    raise_descriptor_limit();
    SCOPED(leftovers) leftovers = {0};
    TRY(trial_run(
        &(struct trial_request){request->events, request->target, request->each_cpu, request->require_all},
        &leftovers, notes));

    SCOPED(opening) opening = {
        .descriptors = descriptors, .request = request, .events = request->events, .target = request->target};
    for (u32 group = 0; group < request->events->groups.count; group++) {
        TRY(placement_init(vector_extend(&opening.placements, 1), request->events, group, request->target,
                           request->each_cpu));
        set_start(&opening, group);
    }
    return request->target->kind == TARGET_TASKS ? attach(&opening, notes) : open_everywhere(&opening);
}

void descriptors_deinit(struct descriptors *descriptors)
{
    close_all(descriptors);
    vector_deinit(&descriptors->anchors);
    vector_deinit(descriptors);
}
