/* The events of a list, open in the kernel: one descriptor for each event, thread and CPU. Members are opened
 * against their leader, close-on-exec and not yet counting. Closing a leader dissolves its group, so read
 * everything before descriptors_deinit. */
#pragma once

#include "base/notes.h"
#include "capture/target.h"
#include "events/event.h"

struct open_request {
    /* The caller has set the attr fields of its own job: read_format, sample_type and the like. Opening sets
     * size, disabled, enable_on_exec and inherit. It may also narrow an event to user space and rename it,
     * settle its precision, and split a weak group. Events keep their indices. */
    struct event_list *events;

    /* A process's threads are listed anew, so that afterwards target->threads are those that were opened. */
    struct target *target;

    bool each_cpu;    /* opens a thread once for each CPU, as the ring buffers of inherited events need */
    bool require_all; /* an event that cannot be had is an error, instead of being left out */

    /* If not NULL, is asked when the kernel refuses an event in the trial before anything is opened, once
     * user space and lower precision have been tried. It returns true after changing the attr of any events,
     * and the trial starts again. Clearing attr.inherit here holds. */
    bool (*adapt)(void *context, struct event_list *events, u32 refused, int errnum);
    void *context;
};

struct descriptor {
    int fd;
    u32 event;                   /* an index into the event list */
    struct target_thread thread; /* or ANY_THREAD */
    i32 cpu;                     /* or ANY_CPU */
    u32 group_size;              /* for a leader, itself and the members that follow it; 0 for a member */
    u64 id;                      /* the kernel's, as in samples and read values */
};

/* Why an event was left out. */
struct absence {
    char *reason;   /* NULL for an event that is open */
    bool forbidden; /* it exists, but this user may not measure it */
};

/* Zero is the empty set. In order of thread, group, CPU and member. */
struct descriptors {
    VECTOR_OF(struct descriptor);
    VECTOR(struct absence) absences; /* one for each event */
    bool start_at_exec;
};

/* Finds by trial what the kernel accepts, then opens it on the whole target, raising the limit on descriptors
 * as needed. The notes tell of every departure from what was asked. */
MUST_CHECK struct error *descriptors_open(struct descriptors *descriptors, const struct open_request *request,
                                          struct notes *notes);

/* Starts every group, unless the workload's exec is going to. */
MUST_CHECK struct error *descriptors_start(const struct descriptors *descriptors);
MUST_CHECK struct error *descriptors_stop(const struct descriptors *descriptors);
void descriptors_deinit(struct descriptors *descriptors);
