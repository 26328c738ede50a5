/* Starting, stopping and reading the descriptors that descriptors.c has opened. */
#include "capture/descriptors.h"
#include "perfdata/sample.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>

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

/* A yardstick runs inside its group's time, so that a group that always ran never seems to have been rotated.
 */
struct error *descriptors_switch(const struct descriptors *descriptors, enum switching switching)
{
    bool on = switching != SWITCH_OFF;
    /* A thread that starts during the first pass can inherit its events as they were. */
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH (descriptor, descriptors) {
            const struct event *event = &descriptors->events->events.items[descriptor->event];
            if (!descriptor->group_size || !is_switched(event, switching) || (pass && !event->attr.inherit))
                continue;
            if (!on && descriptor->yardstick_fd >= 0)
                ioctl(descriptor->yardstick_fd, PERF_EVENT_IOC_DISABLE, 0);
            if (ioctl(descriptor->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) != 0)
                return error_from_errno(errno, "cannot %s %s", on ? "start" : "stop", event->name);
            if (on && descriptor->yardstick_fd >= 0)
                ioctl(descriptor->yardstick_fd, PERF_EVENT_IOC_ENABLE, 0);
        }
    }
    return NULL;
}

/* While a child is taking its copy of a group apart, the kernel will not read the group. */
static ssize_t read_patiently(int fd, void *buffer, size_t size)
{
    for (int tries = 0;; tries++) {
        ssize_t got = read(fd, buffer, size);
        if (got >= 0 || (errno != ECHILD && errno != EINTR) || tries == 10000)
            return got;
        usleep(100);
    }
}

static u64 read_yardstick(int fd)
{
    struct {
        u64 value, running;
    } words = {0};
    return fd >= 0 && read_patiently(fd, &words, sizeof words) == sizeof words ? words.running : 0;
}

/* Reads the values that one descriptor gives: its whole group's, or its own. */
static struct error *read_values_of(struct descriptors *descriptors, size_t first, size_t count,
                                    u64 least_enabled, struct reading *reading)
{
    enum { HEAD_WORDS = 3, MOST_WORDS_EACH = 3 };
    const struct descriptor *own = &descriptors->items[first];
    const struct event *event = &descriptors->events->events.items[own->event];
    size_t room = HEAD_WORDS + MOST_WORDS_EACH * count;
    AUTO_FREE u64 *words = NEW_ARRAY(u64, room);
    ssize_t got = read_patiently(own->fd, words, room * sizeof *words);
    if (got < 0)
        return error_from_errno(errno, "cannot read %s", event->name);
    /* A pinned group that has lost its counters reads nothing more. It is still wanted, though. */
    for (size_t i = first; !got && i < first + count; i++)
        reading->items[i].count.enabled = MAX(reading->items[i].count.enabled + 1, least_enabled);

    struct cursor cursor = cursor_over(words, (size_t)got, 0);
    struct read_values values = read_values_decode(&cursor, event->attr.read_format);
    bool is_part_of_thread = own->thread.tid != ANY_THREAD && own->cpu != ANY_CPU;
    u64 enabled = is_part_of_thread ? MAX(values.running, least_enabled) : values.enabled;
    for (size_t i = 0; i < values.count; i++) {
        struct read_value value = read_values_at(&values, i);
        for (size_t step = 0; step < count; step++) {
            size_t place = first + (i + step) % count;
            if (descriptors->items[place].id != value.id)
                continue;
            struct count *last = &reading->items[place].count;
            *last = (struct count){value.value, MAX(enabled, last->enabled), values.running};
            descriptors->items[place].lost = value.lost;
            break;
        }
    }
    return NULL;
}

struct error *descriptors_read(struct descriptors *descriptors, struct reading *reading)
{
    for (size_t i = reading->count; i < descriptors->count; i++) {
        const struct descriptor *each = &descriptors->items[i];
        vector_push(reading, (struct site_count){each->event, each->thread.tid, each->cpu, .id = each->id});
    }
    for (size_t first = 0; first < descriptors->count; first += descriptors->items[first].group_size) {
        const struct descriptor *leader = &descriptors->items[first];
        u64 least_enabled = read_yardstick(leader->yardstick_fd);
        size_t at_once = descriptors->events->events.items[leader->event].attr.read_format & PERF_FORMAT_GROUP
                             ? leader->group_size
                             : 1;
        for (size_t i = first; i < first + leader->group_size; i += at_once)
            TRY(read_values_of(descriptors, i, at_once, least_enabled, reading));
    }
    return NULL;
}
