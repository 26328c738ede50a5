/* Runs the benchmarks of compare, with what goes round them, and adds each measured run to a comparison. For
 * the main thread. */
#pragma once

#include "capture/choose/event_settings.h"
#include "commands/compare/benchmarks.h"
#include "commands/compare/functions.h"
#include "views/counts/gate.h"

struct round_settings {
    u32 runs;
    u32 warm_ups;
    bool ignores_failure;
    bool shows_output;
};

struct rounds_request {
    struct round_settings settings;
    const struct benchmark_list *benchmarks;
    const struct event_settings *events;
    const struct gate *gate;       /* whose names are checked as soon as there is a run */
    struct comparison *comparison; /* whose last commands are the benchmarks */
    struct functions *functions;   /* gets further runs, after the counted ones; or NULL */
};

struct rounds_result {
    int exit_status; /* of the command that failed or was interrupted, or 0; set after an error too */
    int stop_status; /* for the signal that has asked us to stop, or 0 */
};

MUST_CHECK struct error *rounds_run(const struct rounds_request *request, struct rounds_result *result,
                                    struct notes *notes);
