/* A workload that is counted several times. Each run gets the same standard input, and a request to stop is
 * heard at any moment, also between two runs.
 *
 * It holds the signals as a run does, so it is made before any other thread, and used by the thread that made
 * it. Zero is the state before repetition_init. */
#pragma once

#include "commands/measure/count/counting.h"
#include "commands/measure/count/same_input.h"

struct repetition {
    struct signals signals;
    struct same_input *input;
    bool is_giving_input;
};

MUST_CHECK struct error *repetition_init(struct repetition *repetition);
void repetition_deinit(struct repetition *repetition);

/* These two stand round a run, which gets the same standard input as the others unless it has its own. */
MUST_CHECK struct error *repetition_begin_run(struct repetition *repetition, struct redirection *redirection);
MUST_CHECK struct error *repetition_end_run(struct repetition *repetition);

/* As counting_run, between those two. The result is marked as interrupted if a request to stop has come by
 * the end of the run.
 */
MUST_CHECK struct error *repetition_count(struct repetition *repetition, struct counting_request request,
                                          struct counting_result *result, struct notes *notes);

/* The exit status for the signal that has asked us to stop, or 0 if none has. */
int repetition_stop_status(struct repetition *repetition);
