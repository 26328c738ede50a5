/* The options that say what to measure and for how long, shared by stat, record and top. */
#pragma once

#include "capture/target.h"
#include "commands/options.h"

/* Rows for OPTION_TABLE that fill a struct target_request: -p, -t, -a, -C, -i and --duration. The command's
 * settings_deinit calls target_request_deinit. */
extern const struct option target_options[];

/* Takes the operands as the command to run, and refuses a request that names nothing to measure. */
MUST_CHECK struct error *target_options_finish(struct target_request *request,
                                               const struct operands *operands);
