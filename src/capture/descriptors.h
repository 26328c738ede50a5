/* The events of a list, open in the kernel: one descriptor for each event, thread and CPU. Members are opened
 * against their leader, close-on-exec and not yet counting. Closing a leader dissolves its group, so read
 * everything before descriptors_deinit. */
#pragma once

#include "base/notes.h"
#include "capture/target.h"
#include "events/event.h"
#include "events/reading.h"

/* The least read_format that descriptors_read needs. */
#define READ_FORMAT_BASE (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID)

/* For the files that a command opens while it measures. */
enum { SPARE_DESCRIPTORS = 8 };

struct open_request {
    /* The caller has set the attr fields of its own job: read_format, inherit, sample_type and the like.
     * Opening sets disabled and enable_on_exec, and whatever trial.h may change. */
    struct event_list *events;
    u32 pass; /* only the events of this pass are opened */

    /* A process's threads are listed anew, so that afterwards target->threads are those that were opened. */
    struct target *target;

    bool each_cpu;    /* opens a thread once for each CPU, as the ring buffers of inherited events need */
    bool require_all; /* an event that cannot be had is an error, instead of being left out */
    bool starts_off;  /* a workload's exec does not start the events */
};

struct descriptor {
    int fd;
    u32 event;                   /* an index into the event list */
    struct target_thread thread; /* or ANY_THREAD */
    i32 cpu;                     /* or ANY_CPU */
    u32 group_size;              /* for a leader, itself and the members that follow it; 0 for a member */
    u64 id;                      /* the kernel's, as in samples and read values */
    u64 lost;                    /* records that found no room, as of the last read */

    /* To the kernel, a thread's event on one CPU is "enabled" while the thread runs elsewhere. So beside a
     * group that can be rotated stands one that cannot, whose running time is the true enabled time. Or -1.
     */
    int yardstick_fd;
};

/* Zero is the empty set. In order of thread, group, CPU and member. */
struct descriptors {
    VECTOR_OF(struct descriptor);
    const struct event_list *events;
    VECTOR(int) anchors; /* which count nothing, but keep each thread's events with it */
};

/* Finds by trial what the kernel accepts, then opens it on the whole target, raising the limit on descriptors
 * as needed. The notes tell of every departure from what was asked. */
MUST_CHECK struct error *descriptors_open(struct descriptors *descriptors, const struct open_request *request,
                                          struct notes *notes);

enum switching {
    SWITCH_ON_AT_START, /* every group that the workload's exec is not going to start */
    SWITCH_ON_TRACKING, /* the same, but only the placeholder that tracks mappings */
    SWITCH_ON,
    SWITCH_OFF, /* all but that placeholder */
};

MUST_CHECK struct error *descriptors_switch(const struct descriptors *descriptors, enum switching switching);

/* Reads each group in one call. The reading's first sites are the descriptors', in their order. */
MUST_CHECK struct error *descriptors_read(struct descriptors *descriptors, struct reading *reading);
void descriptors_deinit(struct descriptors *descriptors);
