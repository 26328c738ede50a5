/* Where a group is opened: on which CPUs, and for threads, a cgroup or everything. Any thread may call. */
#pragma once

#include "capture/target.h"
#include "events/event.h"

struct placement {
    VECTOR(i32) cpus;     /* perhaps just ANY_CPU; none if the group cannot run on the target's */
    bool follows_threads; /* it is opened for each of the target's threads */
    int cgroup_fd;        /* or -1 */
};

/* `bound` is the first member that only some CPUs can count, or NULL. With `each_cpu`, a thread is opened
 * once for each CPU. */
MUST_CHECK struct error *placement_init(struct placement *placement, const struct event *leader,
                                        const struct event *bound, const struct target *target,
                                        bool each_cpu);
void placement_deinit(struct placement *placement);

/* What one call of perf_event_open attaches an event to. */
struct attach_point {
    struct target_thread thread;
    i32 cpu;
    int cgroup_fd;
};

/* The calling thread, wherever it runs. */
#define OWN_THREAD ((struct attach_point){.cpu = ANY_CPU, .cgroup_fd = -1})

/* Returns the descriptor, or -1 with errno set. */
int attach_point_open(struct attach_point point, const struct event *event, int leader_fd);

/* "cannot open EVENT for THREAD on CPU, with LEADER", for the caller to free. */
ALLOCATES char *attach_point_describe_failure(struct attach_point point, const struct event *event,
                                              const struct event *leader);

/* The error for a failed open: the event, thread, CPU and leader (or NULL), the cause and the cure. */
MUST_CHECK struct error *attach_point_explain_refusal(struct attach_point point, const struct event *event,
                                                      const struct event *leader, int errnum);

/* An event that counts nothing, is never rotated, and is open to anyone who may measure the thread at all. */
static inline struct perf_event_attr placeholder_attr(void)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
}
