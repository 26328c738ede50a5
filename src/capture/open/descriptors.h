/* The events of a plan, open in the kernel: one descriptor for each event, thread and CPU. Members are opened
 * against their leader, close-on-exec and not yet counting. Closing a leader dissolves its group, so read
 * everything before descriptors_deinit. Not for use by two threads. */
#pragma once

#include "capture/plan/plan.h"
#include "events/reading.h"

/* For the files that a command opens while it measures. */
enum { SPARE_DESCRIPTORS = 8 };

struct descriptor {
    int fd;
    u32 event;                   /* an index into the plan's events */
    struct target_thread thread; /* or ALL_THREADS */
    i32 cpu;                     /* or ANY_CPU */
    u32 group_size;              /* for a leader, itself and the members that follow it; 0 for a member */
    u64 id;                      /* the kernel's, as in samples and read values */
    u64 lost;                    /* records that found no room, as of the last read */
    bool is_of_cgroup;

    /* To the kernel, a thread's event on one CPU is "enabled" while the thread runs elsewhere, and a cgroup's
     * can be too. So beside a group that can be rotated stands a dummy event that cannot, whose running time
     * is the true enabled time. Or -1. */
    int time_reference_fd;
};

/* Zero is the empty set. In order of thread, group, CPU and member. */
struct descriptors {
    VECTOR_OF(struct descriptor);
    const struct event_list *events; /* borrowed from the plan */
    struct fd_list swap_guards;      /* which count nothing, but keep each thread's events with it */
};

/* Opens the events of one pass on the whole target. A process's threads are listed anew, so that afterwards
 * target->threads are those that were opened. */
MUST_CHECK struct error *descriptors_open(struct descriptors *descriptors, const struct plan *plan, u32 pass,
                                          struct target *target, struct notes *notes);
void descriptors_deinit(struct descriptors *descriptors);

enum switching {
    SWITCH_ON_AT_START, /* every group that the workload's exec is not going to start */
    SWITCH_ON_TRACKING, /* the same, but only the placeholder that tracks mappings */
    SWITCH_ON,
    SWITCH_OFF, /* all but that placeholder */
};

MUST_CHECK struct error *descriptors_switch(const struct descriptors *descriptors, enum switching switching);

/* Reads each group in one call. The reading's first counters are the descriptors', in their order. */
MUST_CHECK struct error *descriptors_read(struct descriptors *descriptors, struct reading *reading);
