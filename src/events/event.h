/* Events as they are opened, or as a recording says that they were. This is the second of an event's three
 * stages: request.h has what was asked for, and outcome.h what came of it.
 *
 * The event list is a list of groups. The members of a group lie side by side in `events`, leader first, and
 * every event belongs to exactly one group; a group of one counts as a plain event. The list owns its
 * strings, and any thread may read it. */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"

#include <linux/perf_event.h>

/* A type of our own beside the kernel's, for times that cohort measures itself, and its configs. */
#define EVENT_TYPE_TOOL 0xfffffffeU
enum { TOOL_DURATION = 1, TOOL_USER_TIME, TOOL_SYSTEM_TIME };

/* The highest precise_ip. */
enum { MOST_PRECISE = 3 };

#define OFF_CPU_EVENT "offcpu-time"

struct event {
    char *name; /* as perf spells it, with its modifiers: "cycles:u" */
    struct perf_event_attr attr;
    u64 config3;  /* which follows the attr from Linux 6.3 on */
    char *unit;   /* of a count times `scale`, such as "msec"; NULL for a number of occurrences */
    double scale; /* 1 unless the PMU says otherwise */
    u32 group;    /* an index into event_list.groups */
    u32 member;   /* the place in that group: 0 for the leader */

    /* What it covers. Most events leave all these empty. */
    char *core_kind;     /* on a hybrid CPU, the name of the PMU */
    struct id_list cpus; /* the only ones that it can be opened on */
    char *cgroup;
    char *tracepoint;   /* "system:event", whatever the event is called */
    char *probe;        /* as in "uprobe:parse", for a tracepoint that the plan is to make */
    char *probe_filter; /* which of that tracepoint's hits are the event, if not all are */
    char *own_format;   /* of a tracepoint that cohort has made up, as tracefs would give it */
    char *filter;       /* what a tracepoint is to let through */
    u32 pass; /* the run that counts it, where a command is run once for each set of events that fits */

    /* Only in a profile's list: the events, one for each kind of core, that this one adds up. See kinds.h. */
    struct id_list parts;

    /* Only in a merged profile's list. */
    u32 setup;           /* events with the same number come from the same recordings */
    bool is_unaccounted; /* its samples did not add up to its count, in recordings that have been added up */

    /* An uncore PMU may come as numbered instances. The event is then there once for each, under one name. */
    char *instance;       /* "uncore_cbox_2" */
    bool adds_to_earlier; /* for all but the first instance, to whose count it belongs */

    bool is_snapshot; /* its value is a level, such as the bytes in a cache, and no running total */
    bool is_off_cpu;  /* it marks where a thread leaves its CPU, and stands for the time until it is back */
};

struct event_group {
    char *name;      /* NULL unless the user gave one, as in name{a,b} */
    char *modifiers; /* the ":u" of {a,b}:u, or NULL */
    u32 leader;      /* an index into event_list.events */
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

/* Appends a copy of a group of another list. */
void event_list_copy_group(struct event_list *list, const struct event_list *from, u32 group);
struct event event_copy(const struct event *event);

/* Declares `event` as a pointer to each member of a group in turn. */
#define FOR_EACH_MEMBER(event, list, group)                                               \
    for (struct event *event = (list)->events.items + (list)->groups.items[group].leader, \
                      *end_ = event + (list)->groups.items[group].size;                   \
         event < end_; event++)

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

static inline bool event_is_tool(const struct event *event)
{
    return event->attr.type == EVENT_TYPE_TOOL;
}

/* Whether it belongs to a part of the machine that is no core, such as a memory controller, and so to no
 * thread. */
static inline bool event_is_uncore(const struct event *event)
{
    return event->cpus.count && !event->core_kind;
}

/* Whether a sample's period is in nanoseconds. */
static inline bool event_counts_time(const struct event *event)
{
    return event_is_clock(&event->attr) || event->is_off_cpu || strcmp(event->name, OFF_CPU_EVENT) == 0;
}

/* Whether its samples carry the counts of its whole group: leader sampling. Where the leader cannot sample,
 * as Intel's slots cannot, a member does. The event must lie in its list. */
static inline bool event_samples_for_group(const struct event *event)
{
    const struct event *leader = event - event->member;
    bool is_chosen = event == leader || !leader->attr.sample_period;
    return is_chosen && event->attr.sample_period && (event->attr.sample_type & PERF_SAMPLE_READ);
}

/* The dummy event, which a recorder adds only to be told of mappings and tasks. It never samples. */
static inline bool event_is_placeholder(const struct event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY &&
           !event->is_off_cpu;
}

/* By its name: cohort's own, and those that perf probe and tracefs give. */
bool event_is_uprobe(const struct event *event);

/* Whether the event happens only inside the kernel, and so reads 0 when that is excluded. */
bool event_is_of_kernel(const struct event *event);

/* Whether it needs one of the few hardware counters, as software events, tracepoints and breakpoints do not.
 */
bool event_needs_counter(const struct event *event);
bool event_group_can_rotate(const struct event_list *list, u32 group);

/* Gives clocks and times their unit. */
void event_set_unit(struct event *event);

/* What a formula multiplies its counts by: a PMU's scale. Clocks stay in nanoseconds. */
static inline double event_formula_scale(const struct event *event)
{
    return event_is_clock(&event->attr) ? 1 : event->scale;
}

/* What one sample would have stood for, in an event that has none. By frequency, the kernel starts at 1. */
static inline double event_usual_period(const struct event *event)
{
    if (!event->attr.freq)
        return (double)MAX(event->attr.sample_period, 1);
    return event_is_clock(&event->attr) ? (double)NS_PER_SECOND / (double)MAX(event->attr.sample_freq, 1) : 1;
}

/* The event that marks where threads leave their CPUs, or NO_ID. */
static inline u32 event_list_find_off_cpu(const struct event_list *list)
{
    for (u32 i = (u32)list->events.count; i--;)
        if (list->events.items[i].is_off_cpu)
            return i;
    return NO_ID;
}
