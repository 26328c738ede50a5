/* One recording from start to end: the calling thread drains the rings, or collects what others have drained,
 * while another writes. */
#pragma once

#include "capture/open/sampler.h"
#include "capture/record/recorder.h"
#include "commands/measure/control.h"

struct record_request {
    const struct request_list *events;
    const struct target_request *target;
    struct request_list switch_events; /* which the maker of the request owns */
    struct drain_layout threads;       /* which the maker owns too; empty to let the machine decide */
    struct control_request control;
    struct sampling_request sampling;
    struct recorder_settings recorder;

    u64 part_time;  /* with recorder.switching.on_part: how long each file lasts */
    u32 most_parts; /* after which the run ends; or 0 */

    struct redirection redirection;
    bool owns_standard_output; /* so that what the workload prints must go to standard error */

    /* Called once the recording has started, for the notes so far. */
    void (*on_start)(struct notes *notes);
};

#define RECORD_DEFAULTS                                                                                    \
    {                                                                                                      \
        .sampling = SAMPLING_DEFAULTS, .recorder = {.path = "perf.data", .unwinds = true, .caches = true } \
    }

struct record_result {
    int exit_status; /* set after an error too */
    bool has_had_most_parts;
    struct recorder_summary written;
};

static inline void record_result_deinit(struct record_result *result)
{
    free(result->written.files);
}

MUST_CHECK struct error *record_session_run(const struct record_request *request,
                                            struct record_result *result, struct notes *notes);
