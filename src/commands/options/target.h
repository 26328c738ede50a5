/* The options that say what to measure and when, shared by stat, record and top. */
#pragma once

#include "capture/gate.h"
#include "commands/options/options.h"

/* Rows for OPTION_TABLE. The first fills a struct target_request, and the command's settings_deinit calls
 * target_request_deinit. The second fills a struct gate_request. */
extern const struct option target_options[], gate_options[];

/* Each adds to a struct id_list. */
option_setter option_add_ids, option_add_cpus;

/* Takes the operands as the command to run, and refuses a request that names nothing to measure. */
MUST_CHECK struct error *target_options_finish(struct target_request *request,
                                               const struct operands *operands, bool has_cgroups);
