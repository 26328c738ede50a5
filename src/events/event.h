/* Events and their groups, as a command line asked for them or as a recording describes them.
 *
 * The event list is a list of groups. The members of a group lie side by side in `events`, leader first, and
 * every event belongs to exactly one group; a group of one counts as a plain event. The list owns its
 * strings.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <linux/perf_event.h>

struct event {
    char *name; /* as perf spells it, with its modifiers: "cycles:u" */
    struct perf_event_attr attr;
    char *unit;   /* of a count times `scale`, such as "msec"; NULL for a number of occurrences */
    double scale; /* 1 unless the PMU says otherwise */
    u32 group;    /* an index into event_list.groups */
    u32 member;   /* the place in that group: 0 for the leader */
};

struct event_group {
    char *name; /* NULL unless the user gave one, as in name{a,b} */
    u32 leader; /* an index into event_list.events */
    u32 size;
};

struct event_list {
    VECTOR(struct event) events;
    VECTOR(struct event_group) groups;
};

/* Appends an event, taking its strings: as the leader of a new group, or as a member of the last one. */
struct event *event_list_add_leader(struct event_list *list, struct event event);
struct event *event_list_add_member(struct event_list *list, struct event event);

/* Makes one group of `size` neighbouring events, which takes whatever groups they were in. The range must
 * start and end on the borders of groups. `name` is copied, and may be NULL. */
void event_list_join(struct event_list *list, u32 leader, u32 size, const char *name);

void event_list_deinit(struct event_list *list);
void event_deinit(struct event *event);

static inline const struct event_group *event_group_of(const struct event_list *list, size_t event)
{
    return &list->groups.items[list->events.items[event].group];
}

/* The number that outputs give an event's group: groups of two or more count from 0, and a plain event has
 * NO_ID. */
u32 event_group_number(const struct event_list *list, size_t event);

/* Whether the event counts nanoseconds: cpu-clock and task-clock. */
bool event_is_clock(const struct perf_event_attr *attr);
