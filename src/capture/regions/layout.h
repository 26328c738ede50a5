/* What a thread opens on itself to measure regions, and where each value lies in a snapshot of its counters.
 *
 * A layout holds no pointers, since stat hands it to the library in another process. That makes it part of
 * the channel's format, which docs/formats.md describes. Any thread may read it. */
#pragma once

#include "capture/plan/plan.h"
#include "host/permissions.h"

enum { LAYOUT_EVENT_LIMIT = 512, LAYOUT_CPU_LIMIT = 1024, LAYOUT_KIND_LIMIT = 8 };

/* A snapshot is an array of u64: these, and then for each group what read(2) gives for it. */
enum { SNAPSHOT_WALL_TIME, SNAPSHOT_CPU_TIME, SNAPSHOT_FIRST_GROUP };
enum { GROUP_SIZE_WORD, GROUP_ENABLED_WORD, GROUP_RUNNING_WORD, GROUP_FIRST_VALUE };

/* Kinds of core count from 1. */
enum { ANY_KIND };

struct layout_event {
    u8 attr[ATTR_CONFIG3_OFFSET]; /* so much of a perf_event_attr, whatever header it was built with */
    u64 config3;
    u32 event; /* its number in the plan */
    u8 leads;
    u8 kind;
    u8 needs_counter;
    u8 padding;
};

/* The members of a group follow their leader. Groups that need no counter come first. */
struct counter_layout {
    u32 count;
    u32 reads_wall_time;
    u8 kind_of_cpu[LAYOUT_CPU_LIMIT]; /* ANY_KIND for one that no group is bound to */
    struct layout_event items[LAYOUT_EVENT_LIMIT];
};

/* Plans events for threads that count themselves, by trial on the calling one. An event that cannot be had,
 * or that belongs to no thread, gets an outcome. */
MUST_CHECK struct error *plan_init_for_regions(struct plan *plan, const struct request_list *requests,
                                               struct notes *notes);

/* Lays out the events of one pass. All that need no counter become one group, so that one read gives them. */
MUST_CHECK struct error *counter_layout_init(struct counter_layout *layout, const struct plan *plan, u32 pass,
                                             bool reads_wall_time);

size_t counter_layout_words(const struct counter_layout *layout);

/* Whether one that came from another process can be opened without harm. */
bool counter_layout_is_sound(const struct counter_layout *layout);

struct perf_event_attr layout_event_attr(const struct layout_event *event);

/* Goes through the events with their places in a snapshot. Start with zero. */
struct layout_place {
    const struct layout_event *event;
    size_t group; /* the word at which its group starts */
    size_t value;
};

bool counter_layout_next(const struct counter_layout *layout, struct layout_place *place);
