/* compare --functions: recordings of two commands, and the functions that differ most between them. It owns
 * the recordings, which are not kept, and borrows its settings. Zero is the state before functions_init,
 * after which it must not move. For the main thread. */
#pragma once

#include "commands/command.h"
#include "commands/diff/model.h"
#include "commands/measure/record/record_session.h"
#include "commands/measure/scratch_folder.h"
#include "commands/options/events.h"

/* Of each command: enough for diff to judge by the spread between runs. */
enum { RECORDED_RUNS = 5 };

struct function_settings {
    bool are_wanted;
    struct event_settings events; /* to sample */
};

DECLARE_OPTIONS(function_options, struct function_settings);

struct functions {
    struct scratch_folder folder;
    struct record_request recording;
    struct diff_request request;
    struct diff_model model;
};

MUST_CHECK struct error *functions_init(struct functions *functions, struct function_settings *settings,
                                        struct invocation *invocation);
void functions_deinit(struct functions *functions);

/* Records one run. The exit status is set after an error too. */
MUST_CHECK struct error *functions_record(struct functions *functions, enum side side,
                                          const struct target_request *target, struct redirection redirection,
                                          int *exit_status, struct notes *notes);

/* Writes the top rows of the difference as diff does. If the runs gave no samples, a note says so instead. */
MUST_CHECK struct error *functions_write(struct functions *functions, enum difference_format format,
                                         struct output *output, struct notes *notes);
