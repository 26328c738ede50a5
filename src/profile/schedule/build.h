/* Makes a schedule of a recording, from its switch records and whichever of the scheduler's tracepoints it
 * has. */
#pragma once

#include "perfdata/recording.h"
#include "profile/filter.h"
#include "profile/schedule/schedule.h"

/* The tracepoints that tell more than switch records do. */
#define SWITCH_TRACEPOINT "sched:sched_switch"
#define WAKING_TRACEPOINT "sched:sched_waking"
#define FUTEX_TRACEPOINT "syscalls:sys_enter_futex"

struct schedule_request {
    const struct filter_request *filter; /* of which the times, pids, tids and stacks count; or NULL */
    bool demangles;
    bool keeps_spans;
    struct time_steps lane_steps; /* no lanes are kept if their length is 0 */
};

bool recording_has_schedule(const struct recording *recording);

MUST_CHECK struct error *schedule_build(const struct recording *recording, struct binary_set *binaries,
                                        const struct schedule_request *request, struct watcher watcher,
                                        struct schedule **schedule);
