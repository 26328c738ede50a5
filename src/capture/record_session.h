/* One recording from start to end: the calling thread drains the rings while another writes. */
#pragma once

#include "capture/recorder.h"
#include "capture/sampler.h"

struct record_request {
    struct event_list *events;
    const struct target_request *target;
    struct gate_request gate;
    struct sampling_request sampling;
    struct recorder_settings recorder;

    /* Called once the recording has started, for the notes so far. */
    void (*on_start)(struct notes *notes);
};

struct record_result {
    int exit_status; /* set after an error too */
    struct tally tally;
    u64 bytes;
};

MUST_CHECK struct error *record_session_run(const struct record_request *request,
                                            struct record_result *result, struct notes *notes);
