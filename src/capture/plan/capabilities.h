/* Questions about this machine that only the kernel can answer. Each is asked by opening events on the
 * calling thread, and leaves nothing open. Any thread may call. */
#pragma once

#include "capture/plan/placement.h"
#include "events/request.h"

/* Opens an event, without starting it, in such a way that its driver checks whether its group fits. If the
 * driver takes it only in another form, the event is given that form. Returns the descriptor, or -1 with
 * errno set. */
int try_open_event(struct attach_point point, struct event *event, int leader_fd);

/* Opens it alone, and closes it again. Returns 0 or the errno. */
int event_refusal(struct attach_point point, const struct event *event);

/* Whether the kernel takes these settings for the calling thread's own user space. */
bool kernel_accepts(struct perf_event_attr attr);

/* Whether this user may measure the kernel. */
bool kernel_is_measurable(struct attach_point point);

/* Whether this machine has the event, whoever may use it. */
bool event_is_supported(const struct event *event);

/* Whether a group gets onto the counters, beside the pinned groups among `others`, which may be NULL. A group
 * can open and yet never run, as when the NMI watchdog holds a counter. For one kind of core, the calling
 * thread moves there meanwhile. */
bool group_runs(const struct group_request *group, const struct request_list *others);

/* Whether the CPU has a register for each breakpoint among the events. */
bool breakpoints_fit(const struct group_request *events);

/* How many events of one kind can count at once: 0 with no PMU. */
u32 count_free_counters(const char *event_name);
