#include "capture/regions/own_counters.h"

#include "base/clock.h"
#include "capture/regions/user_access.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

struct own_group {
    int fd;
    u8 kind;
    size_t size;
    size_t word;       /* where it starts in a snapshot */
    event_page *pages; /* one for each member; NULL unless they all allow rdpmc */

    /* For a kind of core, the time that it was without counters: truly, and as the kernel last gave it. */
    u64 missed;
    u64 missed_by_kernel;
};

/* To the kernel, a group for one kind of core is enabled while its thread runs on another, and so seems to
 * have been rotated. A dummy event on each CPU tells how long the thread was really on each kind. They are
 * read only once the thread has left its CPU, which the page of one more dummy event shows. */
struct cpu_clock {
    int fd;
    u8 kind;
};

struct own_counters {
    const struct counter_layout *layout;
    VECTOR(struct own_group) groups;
    struct fd_list fds;
    VECTOR(event_page) pages;

    VECTOR(struct cpu_clock) clocks;
    event_page switches; /* or NULL */
    u32 known_switches;
    u8 kind; /* on which it has been since then */
    u64 *last_snapshot;
    size_t words;
};

void own_counters_destroy_in_child(struct own_counters *counters)
{
    FOR_EACH (group, &counters->groups)
        free(group->pages);
    vector_deinit(&counters->groups);
    fd_list_deinit(&counters->fds);
    vector_deinit(&counters->pages);
    vector_deinit(&counters->clocks);
    free(counters->last_snapshot);
    free(counters);
}

static void unmap_pages_from(struct own_counters *counters, size_t first)
{
    while (counters->pages.count > first)
        munmap((void *)counters->pages.items[--counters->pages.count], (size_t)getpagesize());
}

void own_counters_destroy(struct own_counters *counters)
{
    unmap_pages_from(counters, 0);
    own_counters_destroy_in_child(counters);
}

DEFINE_AUTO(own_counters)

/* Opening */

/* Returns the descriptor, which the counters own; or -1 with errno set. */
static int open_event(struct own_counters *counters, struct perf_event_attr attr, u64 config3, int cpu,
                      int leader_fd)
{
    vector_reserve(&counters->fds, counters->fds.count + 1);
    int fd = perf_event_open(&attr, config3, 0, cpu, leader_fd, 0);
    if (fd >= 0)
        vector_push(&counters->fds, fd);
    return fd;
}

/* NULL where the user may lock no more memory. */
static event_page map_page(struct own_counters *counters, int fd)
{
    vector_reserve(&counters->pages, counters->pages.count + 1);
    void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
    return page == MAP_FAILED ? NULL : *vector_push(&counters->pages, page);
}

static bool open_groups(struct own_counters *counters, struct own_refusal *refusal)
{
    int leader_fd = -1;
    for (struct layout_place place = {0}; counter_layout_next(counters->layout, &place);) {
        const struct layout_event *event = place.event;
        struct perf_event_attr attr = layout_event_attr(event);
        if (event->needs_counter)
            user_access_ask(&attr);
        int fd = open_event(counters, attr, event->config3, ANY_CPU, event->leads ? -1 : leader_fd);
        if (fd < 0) {
            *refusal = (struct own_refusal){errno, event->event};
            return false;
        }
        if (event->leads) {
            leader_fd = fd;
            vector_push(&counters->groups,
                        (struct own_group){.fd = fd, .kind = event->kind, .word = place.group});
        }
        ASSUME(counters->groups.items);
        vector_last(&counters->groups)->size++;
    }
    return true;
}

/* `first` is the place of its leader in the layout, and so among the descriptors. */
static void map_group(struct own_counters *counters, struct own_group *group, size_t first)
{
    size_t pages_before = counters->pages.count;
    AUTO_FREE event_page *pages = NEW_ARRAY(event_page, group->size);
    for (size_t i = 0; i < group->size; i++) {
        if (counters->layout->items[first + i].needs_counter)
            pages[i] = map_page(counters, counters->fds.items[first + i]);
        if (!pages[i] || !pages[i]->cap_user_rdpmc || !pages[i]->cap_user_time) {
            unmap_pages_from(counters, pages_before);
            return;
        }
    }
    group->pages = TAKE(pages);
}

static void start_groups(struct own_counters *counters)
{
    size_t first = 0;
    FOR_EACH (group, &counters->groups) {
        ioctl(group->fd, PERF_EVENT_IOC_ENABLE, 0);
        map_group(counters, group, first);
        first += group->size;
    }
}

/* They start after the groups and are read before them, so that a group that always ran never seems not to
 * have. */
static bool open_clocks(struct own_counters *counters, struct own_refusal *refusal)
{
    struct perf_event_attr attr = placeholder_attr();
    attr.disabled = 0;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    for (int cpu = 0; cpu < LAYOUT_CPU_LIMIT; cpu++) {
        u8 kind = counters->layout->kind_of_cpu[cpu];
        if (kind == ANY_KIND)
            continue;
        int fd = open_event(counters, attr, 0, cpu, -1);
        if (fd >= 0) {
            vector_push(&counters->clocks, (struct cpu_clock){fd, kind});
        } else if (errno != ENODEV) {
            *refusal = (struct own_refusal){errno, NO_ID};
            return false;
        }
    }
    int fd = counters->clocks.count ? open_event(counters, attr, 0, ANY_CPU, -1) : -1;
    if (fd >= 0)
        counters->switches = map_page(counters, fd);
    return true;
}

struct own_counters *own_counters_open(const struct counter_layout *layout, struct own_refusal *refusal)
{
    AUTO(own_counters) counters = NEW(struct own_counters);
    counters->layout = layout;
    counters->words = counter_layout_words(layout);
    counters->last_snapshot = NEW_ARRAY(u64, counters->words);
    if (!open_groups(counters, refusal))
        return NULL;
    start_groups(counters);
    return open_clocks(counters, refusal) ? TAKE(counters) : NULL;
}

bool own_counters_use_rdpmc(const struct own_counters *counters)
{
    FOR_EACH (group, &counters->groups)
        if (group->pages)
            return true;
    return false;
}

/* Reading */

static ALWAYS_INLINE bool read_words(int fd, u64 *words, size_t count)
{
    return user_access_read(fd, words, count * sizeof *words) == (long)(count * sizeof *words);
}

/* The leader's page changes whenever the group goes on or off the counters. */
static ALWAYS_INLINE bool read_in_user_space(const struct own_group *group, u64 *words)
{
    event_page leader = group->pages[0];
    u32 lock = leader->lock;
    u64 since = user_access_time_since(leader);
    words[GROUP_SIZE_WORD] = group->size;
    words[GROUP_ENABLED_WORD] = leader->time_enabled + since;
    words[GROUP_RUNNING_WORD] = leader->time_running + since;
    for (size_t i = 0; i < group->size; i++)
        if (!user_access_value(group->pages[i], &words[GROUP_FIRST_VALUE + i]))
            return false;
    return leader->cap_user_time && leader->lock == lock;
}

static ALWAYS_INLINE bool read_group(const struct own_group *group, u64 *snapshot)
{
    u64 *words = snapshot + group->word;
    return (group->pages && read_in_user_space(group, words)) ||
           read_words(group->fd, words, GROUP_FIRST_VALUE + group->size);
}

/* With ANY_KIND, all of them. */
static ALWAYS_INLINE bool read_groups(const struct own_counters *counters, enum edge edge, u8 kind,
                                      u64 *snapshot)
{
    size_t count = counters->groups.count;
    for (size_t i = 0; i < count; i++) {
        const struct own_group *group = &counters->groups.items[edge == AT_START ? i : count - 1 - i];
        if (kind != ANY_KIND && group->kind != ANY_KIND && group->kind != kind)
            continue;
        if (!read_group(group, snapshot))
            return false;
    }
    return true;
}

static bool read_time_on_kinds(const struct own_counters *counters, u64 *time_on_kind)
{
    FOR_EACH (clock, &counters->clocks) {
        enum { VALUE, RUNNING, WORDS };
        u64 words[WORDS] = {0};
        if (!read_words(clock->fd, words, WORDS))
            return false;
        time_on_kind[clock->kind] += words[RUNNING];
    }
    return true;
}

static bool is_on_same_cpu(const struct own_counters *counters)
{
    return counters->kind && counters->switches && counters->switches->lock == counters->known_switches;
}

/* Gives a group of one kind of core its true enabled time. */
static void correct_times(struct own_group *group, u64 *words, u64 least_missed)
{
    group->missed = MAX(group->missed, least_missed);
    group->missed_by_kernel = words[GROUP_ENABLED_WORD] - words[GROUP_RUNNING_WORD];
    words[GROUP_ENABLED_WORD] = words[GROUP_RUNNING_WORD] + group->missed;
}

/* The groups of other kinds have not changed, and the kernel's times for this kind's are right. */
static bool read_on_same_cpu(struct own_counters *counters, enum edge edge)
{
    u64 *snapshot = counters->last_snapshot;
    if (!read_groups(counters, edge, counters->kind, snapshot) || !is_on_same_cpu(counters))
        return false;
    FOR_EACH (group, &counters->groups) {
        u64 *words = snapshot + group->word;
        if (group->kind != counters->kind)
            continue;
        snapshot[SNAPSHOT_CPU_TIME] = words[GROUP_ENABLED_WORD];
        u64 missed_by_kernel = words[GROUP_ENABLED_WORD] - words[GROUP_RUNNING_WORD];
        correct_times(group, words,
                      group->missed + missed_by_kernel - MIN(missed_by_kernel, group->missed_by_kernel));
    }
    return true;
}

static bool read_after_switch(struct own_counters *counters, enum edge edge)
{
    u64 *snapshot = counters->last_snapshot;
    counters->known_switches = counters->switches ? counters->switches->lock : 0;
    counters->kind = ANY_KIND;
    u64 time_on_kind[LAYOUT_KIND_LIMIT] = {0};
    if (!read_time_on_kinds(counters, time_on_kind) || !read_groups(counters, edge, ANY_KIND, snapshot))
        return false;
    u32 cpu = (u32)sched_getcpu();
    counters->kind = cpu < LAYOUT_CPU_LIMIT ? counters->layout->kind_of_cpu[cpu] : ANY_KIND;
    FOR_EACH (group, &counters->groups) {
        u64 *words = snapshot + group->word;
        if (group->kind == ANY_KIND)
            continue;
        if (group->kind == counters->kind || counters->kind == ANY_KIND)
            snapshot[SNAPSHOT_CPU_TIME] = words[GROUP_ENABLED_WORD];
        u64 time = time_on_kind[group->kind];
        correct_times(group, words, time - MIN(time, words[GROUP_RUNNING_WORD]));
    }
    return true;
}

static bool read_on_hybrid(struct own_counters *counters, enum edge edge, u64 *snapshot)
{
    if (!(is_on_same_cpu(counters) && read_on_same_cpu(counters, edge)) && !read_after_switch(counters, edge))
        return false;
    memcpy(&snapshot[SNAPSHOT_CPU_TIME], &counters->last_snapshot[SNAPSHOT_CPU_TIME],
           (counters->words - SNAPSHOT_CPU_TIME) * sizeof *snapshot);
    return true;
}

static ALWAYS_INLINE bool read_counters(struct own_counters *counters, enum edge edge, u64 *snapshot)
{
    if (counters->clocks.count)
        return read_on_hybrid(counters, edge, snapshot);
    if (!read_groups(counters, edge, ANY_KIND, snapshot))
        return false;
    if (counters->groups.count)
        snapshot[SNAPSHOT_CPU_TIME] = snapshot[vector_last(&counters->groups)->word + GROUP_ENABLED_WORD];
    return true;
}

bool own_counters_read(struct own_counters *counters, enum edge edge, u64 *snapshot)
{
    bool reads_wall_time = counters->layout->reads_wall_time;
    if (reads_wall_time && edge == AT_START)
        snapshot[SNAPSHOT_WALL_TIME] = monotonic_ns();
    bool is_read = read_counters(counters, edge, snapshot);
    if (reads_wall_time && edge == AT_END)
        snapshot[SNAPSHOT_WALL_TIME] = monotonic_ns();
    return is_read;
}
