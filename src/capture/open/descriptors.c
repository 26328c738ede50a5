#include "capture/open/descriptors.h"

#include "base/clock.h"
#include "base/io/file.h"
#include "perfdata/sample.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

/* The first attempts to attach want no thread to start meanwhile. Later ones wait, twice as long each time,
 * for the newcomers to end. */
enum { HASTY_ATTEMPTS = 4, ATTEMPTS = 12 };
#define FIRST_WAIT_FOR_NEWCOMERS (8 * NS_PER_MS)

static const struct event *event_of(const struct descriptors *descriptors,
                                    const struct descriptor *descriptor)
{
    return &descriptors->events->events.items[descriptor->event];
}

static void close_from(struct descriptors *descriptors, size_t first)
{
    while (descriptors->count > first) {
        const struct descriptor *last = &descriptors->items[--descriptors->count];
        scope_close(&last->time_reference_fd);
        close(last->fd);
    }
}

void descriptors_deinit(struct descriptors *descriptors)
{
    close_from(descriptors, 0);
    fd_list_deinit(&descriptors->swap_guards);
    vector_deinit(descriptors);
}

/* Opening */

struct opening {
    struct descriptors *descriptors;
    const struct plan *plan;
    u32 pass;
    struct target *target;
    VECTOR(struct placement) placements; /* one for each group */
};

static void opening_deinit(struct opening *opening)
{
    FOR_EACH (placement, &opening->placements)
        placement_deinit(placement);
    vector_deinit(&opening->placements);
}

static bool is_present(const struct opening *opening, const struct event *event)
{
    return plan_opens(opening->plan, event) && event->pass == opening->pass;
}

static bool needs_time_reference(const struct opening *opening, u32 group)
{
    ASSUME(opening->placements.items);
    const struct placement *placement = &opening->placements.items[group];
    bool is_for_each_cpu = placement->cpus.count && placement->cpus.items[0] != ANY_CPU;
    bool comes_and_goes = placement->follows_threads || placement->cgroup_fd >= 0;
    return comes_and_goes && is_for_each_cpu && event_group_can_rotate(&opening->plan->events, group);
}

static bool has_uprobes(const struct plan *plan)
{
    FOR_EACH (event, &plan->events.events)
        if (event_is_uprobe(event))
            return true;
    return false;
}

static bool counts_each_thread(const struct plan *plan)
{
    FOR_EACH (event, &plan->events.events)
        if (event->attr.inherit_stat)
            return true;
    return false;
}

/* The kernel saves work by swapping a thread's events with those of a child that has inherited them all.
 * After a swap it refuses a member that is opened later. A child that starts just as the events are
 * switched misses the switch, and can hand its events to the thread, for good. And a process that ends with
 * another's uprobe event takes that one's probes away, and a thread that ends with the original events has no
 * record of its counts. */
static size_t count_swap_guards(const struct opening *opening)
{
    const struct target *target = opening->target;
    if (!target->inherit)
        return 0;
    if (has_uprobes(opening->plan))
        return 2;
    if (counts_each_thread(opening->plan))
        return 1;
    return target->kind == TARGET_TASKS || opening->plan->settings.starts_off ? 1 : 0;
}

/* One event that is not inherited rules out swaps with the thread's children. From Linux 6.12 on, one whose
 * samples would read it rules them out among all its descendants too. Where the first is refused, so is the
 * first real event, whose error says why. */
static void open_swap_guards(const struct opening *opening, struct target_thread thread)
{
    struct event guards[] = {{.attr = placeholder_attr()}, {.attr = placeholder_attr()}};
    guards[1].attr.inherit = 1;
    guards[1].attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
    for (size_t i = 0; i < count_swap_guards(opening); i++) {
        int fd = attach_point_open((struct attach_point){thread, ANY_CPU, -1}, &guards[i], -1);
        if (fd >= 0)
            vector_push(&opening->descriptors->swap_guards, fd);
    }
}

static size_t count_needed(const struct opening *opening)
{
    size_t threads = opening->target->threads.count;
    size_t needed = count_swap_guards(opening) * threads;
    for (u32 group = 0; group < opening->placements.count; group++) {
        const struct placement *placement = &opening->placements.items[group];
        size_t points = placement->cpus.count * (placement->follows_threads ? threads : 1);
        FOR_EACH_MEMBER (event, &opening->plan->events, group)
            if (is_present(opening, event))
                needed += points;
        if (needs_time_reference(opening, group))
            needed += points;
    }
    return needed;
}

static struct error *check_limit(const struct opening *opening)
{
    SCOPED(text_list) in_use = {0};
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    succeeded(file_list_folder("/proc/self/fd", &in_use));

    size_t needed =
        count_needed(opening) + in_use.count + opening->plan->settings.other_fds + SPARE_DESCRIPTORS;
    if (needed <= limit.rlim_cur)
        return NULL;
    return error_hint(error_new(ERROR_DESCRIPTOR_LIMIT,
                                "measuring needs %zu file descriptors, and the %s limit is %llu", needed,
                                limit.rlim_cur == limit.rlim_max ? "hard" : "soft", (u64)limit.rlim_cur),
                      "Each event needs a file descriptor for every thread or CPU. Raise the limit with "
                      "'ulimit -n %zu', as root "
                      "if need be, or measure fewer events or threads.",
                      needed);
}

static struct error *open_time_reference(struct descriptor *leader, const struct event *event,
                                         struct attach_point point)
{
    struct perf_event_attr attr = placeholder_attr();
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.inherit = event->attr.inherit;
    attr.enable_on_exec = event->attr.enable_on_exec;
    leader->time_reference_fd = attach_point_open(point, &(struct event){.attr = attr}, -1);
    return leader->time_reference_fd < 0 ? attach_point_explain_refusal(point, event, NULL, errno) : NULL;
}

static struct error *set_filter(int fd, const struct event *event)
{
    AUTO_FREE char *filter = event->filter && event->probe_filter
                                 ? text_format("(%s) && (%s)", event->filter, event->probe_filter)
                                 : text_copy(event->filter ?: event->probe_filter);
    if (!filter || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) == 0)
        return NULL;
    return error_hint(
        error_new(ERROR_BAD_FILTER, "the kernel refuses the filter '%s' for %s", event->filter ?: filter,
                  event->name),
        "A filter compares the fields in the tracepoint's format file, as in 'fd == 1 && count > 10'.");
}

/* Takes over the descriptor. */
static struct error *add_descriptor(struct descriptors *descriptors, int fd, const struct event *event,
                                    struct attach_point point)
{
    struct descriptor *added = vector_push(
        descriptors, (struct descriptor){.fd = fd,
                                         .event = (u32)(event - descriptors->events->events.items),
                                         .thread = point.thread,
                                         .cpu = point.cpu,
                                         .is_of_cgroup = point.cgroup_fd >= 0,
                                         .time_reference_fd = -1});
    if (ioctl(fd, PERF_EVENT_IOC_ID, &added->id) != 0)
        return error_from_errno(errno, "cannot get the id of %s", event->name);
    return set_filter(fd, event);
}

static struct error *open_group(struct opening *opening, u32 group, struct attach_point point)
{
    struct descriptors *descriptors = opening->descriptors;
    size_t first = descriptors->count;
    const struct event *leader = NULL;
    FOR_EACH_MEMBER (event, descriptors->events, group) {
        if (!is_present(opening, event))
            continue;
        int fd = attach_point_open(point, event, leader ? descriptors->items[first].fd : -1);
        bool has_cpu_gone_offline = fd < 0 && errno == ENODEV && !leader && point.cpu != ANY_CPU;
        if (has_cpu_gone_offline)
            return NULL;
        if (fd < 0)
            return attach_point_explain_refusal(point, event, leader, errno);
        TRY(add_descriptor(descriptors, fd, event, point));
        descriptors->items[first].group_size++;
        if (!leader)
            leader = event;
    }
    if (leader && needs_time_reference(opening, group))
        return open_time_reference(&descriptors->items[first], leader, point);
    return NULL;
}

/* For one thread the groups that follow threads, and for ALL_THREADS the others. */
static struct error *open_groups(struct opening *opening, struct target_thread thread)
{
    bool is_one_thread = thread.tid != ANY_THREAD;
    if (is_one_thread)
        open_swap_guards(opening, thread);
    for (u32 group = 0; group < opening->placements.count; group++) {
        const struct placement *placement = &opening->placements.items[group];
        if (placement->follows_threads != is_one_thread)
            continue;
        FOR_EACH (cpu, &placement->cpus)
            TRY(open_group(opening, group, (struct attach_point){thread, *cpu, placement->cgroup_fd}));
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
    TRY(check_limit(opening));
    TRY(open_groups(opening, ALL_THREADS));
    if (target->kind == TARGET_WORKLOAD)
        return open_groups(opening, target->threads.items[0]);
    if (target->kind == TARGET_TASKS)
        FOR_EACH (thread, &target->threads)
            TRY(open_running_thread(opening, *thread));
    return NULL;
}

static bool outlives(const struct target_thread *thread, u64 deadline)
{
    while (monotonic_ns() < deadline && !thread_has_ended(thread))
        usleep(500);
    return !thread_has_ended(thread);
}

/* The number of threads that are not among target->threads; with patience, of those that still live after it.
 */
static size_t count_newcomers(const struct target *target, u64 patience)
{
    SCOPED(thread_list) now = {0};
    target_list_threads(target, &now);
    u64 deadline = monotonic_ns() + patience;
    size_t newcomers = 0;
    FOR_EACH (thread, &now) {
        bool is_known =
            bsearch(thread, target->threads.items, target->threads.count, sizeof *thread, compare_threads);
        if (!is_known && (!patience || outlives(thread, deadline)))
            newcomers++;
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
        descriptors_deinit(opening->descriptors);
    }
}

struct error *descriptors_open(struct descriptors *descriptors, const struct plan *plan, u32 pass,
                               struct target *target, struct notes *notes)
{
    *descriptors = (struct descriptors){.events = &plan->events};
    SCOPED(opening) opening = {.descriptors = descriptors, .plan = plan, .pass = pass, .target = target};
    for (u32 group = 0; group < plan->events.groups.count; group++)
        TRY(plan_place_group(plan, group, target, vector_extend(&opening.placements, 1)));
    return target->kind == TARGET_TASKS ? attach(&opening, notes) : open_everywhere(&opening);
}

/* Starting and stopping */

static bool is_switched(const struct event *event, enum switching switching)
{
    bool tracks = event_is_placeholder(event);
    switch (switching) {
    case SWITCH_ON_AT_START:
        return !event->attr.enable_on_exec;
    case SWITCH_ON_TRACKING:
        return tracks && !event->attr.enable_on_exec;
    default:
        return !tracks;
    }
}

/* The time reference runs inside its group's time, so that a group that always ran never seems to have been
 * rotated. */
static struct error *start_group(const struct descriptor *leader, const struct event *event)
{
    if (ioctl(leader->fd, PERF_EVENT_IOC_ENABLE, 0) != 0)
        return error_from_errno(errno, "cannot start %s", event->name);
    if (leader->time_reference_fd >= 0)
        ioctl(leader->time_reference_fd, PERF_EVENT_IOC_ENABLE, 0);
    return NULL;
}

static struct error *stop_group(const struct descriptor *leader, const struct event *event)
{
    if (leader->time_reference_fd >= 0)
        ioctl(leader->time_reference_fd, PERF_EVENT_IOC_DISABLE, 0);
    if (ioctl(leader->fd, PERF_EVENT_IOC_DISABLE, 0) != 0)
        return error_from_errno(errno, "cannot stop %s", event->name);
    return NULL;
}

static struct error *switch_groups(const struct descriptors *descriptors, enum switching switching,
                                   bool only_inherited)
{
    FOR_EACH (descriptor, descriptors) {
        const struct event *event = event_of(descriptors, descriptor);
        if (!descriptor->group_size || !is_switched(event, switching) ||
            (only_inherited && !event->attr.inherit))
            continue;
        TRY(switching == SWITCH_OFF ? stop_group(descriptor, event) : start_group(descriptor, event));
    }
    return NULL;
}

struct error *descriptors_switch(const struct descriptors *descriptors, enum switching switching)
{
    TRY(switch_groups(descriptors, switching, false));
    /* A thread that started meanwhile can have inherited its events as they were. */
    return switch_groups(descriptors, switching, true);
}

/* Reading */

/* While a child is taking its copy of a group apart, the kernel will not read the group. */
static ssize_t read_patiently(int fd, void *buffer, size_t size)
{
    enum { MOST_TRIES = 10000, PAUSE_US = 100 };
    for (int tries = 0;; tries++) {
        ssize_t got = read(fd, buffer, size);
        if (got >= 0 || (errno != ECHILD && errno != EINTR) || tries == MOST_TRIES)
            return got;
        usleep(PAUSE_US);
    }
}

static u64 read_time_reference(int fd)
{
    struct {
        u64 value;
        u64 running;
    } words = {0};
    return fd >= 0 && read_patiently(fd, &words, sizeof words) == sizeof words ? words.running : 0;
}

/* Neighbouring descriptors whose values one read gives: a whole group, or one member. */
struct read_range {
    struct descriptor *descriptors;
    struct counter_value *counters;
    size_t count;
    u64 least_enabled; /* by the time reference */
};

/* Values come in the order of the members, so the search starts at `expected`. Returns NO_ID if none has the
 * id. */
static size_t find_id(struct read_range range, u64 id, size_t expected)
{
    for (size_t step = 0; step < range.count; step++) {
        size_t place = (expected + step) % range.count;
        if (range.descriptors[place].id == id)
            return place;
    }
    return NO_ID;
}

static void take_values(struct read_range range, const struct read_values *values)
{
    bool is_part_of_thread = range.descriptors->thread.tid != ANY_THREAD && range.descriptors->cpu != ANY_CPU;
    bool is_enabled_time_wrong = is_part_of_thread || range.descriptors->is_of_cgroup;
    u64 enabled = is_enabled_time_wrong ? MAX(values->running, range.least_enabled) : values->enabled;
    for (size_t i = 0; i < values->count; i++) {
        struct read_value value = read_values_at(values, i);
        size_t place = find_id(range, value.id, i);
        if (place == NO_ID)
            continue;
        struct count *count = &range.counters[place].count;
        *count = (struct count){value.value, MAX(enabled, count->enabled), values->running};
        range.descriptors[place].lost = value.lost;
    }
}

/* A pinned group that has lost its counters reads nothing more. It is still wanted, though. */
static void take_silence(struct read_range range)
{
    for (size_t i = 0; i < range.count; i++) {
        struct count *count = &range.counters[i].count;
        count->enabled = MAX(count->enabled + 1, range.least_enabled);
    }
}

static struct error *read_range(struct read_range range, const struct event *event)
{
    enum { HEAD_WORDS = 3, MOST_WORDS_EACH = 3 };
    size_t room = HEAD_WORDS + MOST_WORDS_EACH * range.count;
    AUTO_FREE u64 *words = NEW_ARRAY(u64, room);
    ssize_t got = read_patiently(range.descriptors->fd, words, room * sizeof *words);
    if (got < 0)
        return error_from_errno(errno, "cannot read %s", event->name);
    if (got == 0) {
        take_silence(range);
        return NULL;
    }
    struct cursor cursor = cursor_over(words, (size_t)got, 0);
    struct read_values values = read_values_decode(&cursor, event->attr.read_format);
    take_values(range, &values);
    return NULL;
}

static struct error *read_group(struct descriptors *descriptors, size_t first, struct reading *reading)
{
    const struct descriptor *leader = &descriptors->items[first];
    u64 least_enabled = read_time_reference(leader->time_reference_fd);
    bool reads_whole_group = event_of(descriptors, leader)->attr.read_format & PERF_FORMAT_GROUP;
    size_t at_once = reads_whole_group ? leader->group_size : 1;
    for (size_t i = first; i < first + leader->group_size; i += at_once) {
        struct read_range range = {&descriptors->items[i], &reading->items[i], at_once, least_enabled};
        TRY(read_range(range, event_of(descriptors, range.descriptors)));
    }
    return NULL;
}

struct error *descriptors_read(struct descriptors *descriptors, struct reading *reading)
{
    for (size_t i = reading->count; i < descriptors->count; i++) {
        const struct descriptor *each = &descriptors->items[i];
        vector_push(reading,
                    (struct counter_value){
                        .event = each->event, .tid = each->thread.tid, .cpu = each->cpu, .id = each->id});
    }
    for (size_t first = 0; first < descriptors->count; first += descriptors->items[first].group_size)
        TRY(read_group(descriptors, first, reading));
    return NULL;
}
