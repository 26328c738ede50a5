/* Where a group is opened: on which CPUs, and for threads, a cgroup or everything. */
#pragma once

#include "capture/target.h"
#include "events/event.h"

struct placement {
    VECTOR(i32) cpus;     /* perhaps just ANY_CPU; none if the group cannot run on the target's */
    bool follows_threads; /* it is opened for each of the target's threads */
    int cgroup_fd;        /* or -1 */
};

MUST_CHECK struct error *placement_init(struct placement *placement, const struct event_list *events,
                                        u32 group, const struct target *target, bool each_cpu);
void placement_deinit(struct placement *placement);

/* One thread on one CPU. */
struct site {
    struct target_thread thread;
    i32 cpu;
    int cgroup_fd;
};

/* Returns the descriptor, or -1 with errno set. */
int site_open(struct site site, const struct perf_event_attr *attr, int leader_fd);

/* "cannot open EVENT for THREAD on CPU, with LEADER", for the caller to free. */
ALLOCATES char *site_describe_failure(struct site site, const struct event *event,
                                      const struct event *leader);

/* The error for a failed open: the event, thread, CPU and leader (or NULL), the cause and the cure. */
MUST_CHECK struct error *site_explain_refusal(struct site site, const struct event *event,
                                              const struct event *leader, int errnum);

/* An event that counts nothing, is never rotated, and is open to anyone who may measure the site at all. */
static inline struct perf_event_attr placeholder_attr(void)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
}
