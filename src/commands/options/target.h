/* The options that say what to measure and when, shared by stat, record and top. */
#pragma once

#include "commands/measure/control.h"
#include "commands/options/options.h"

DECLARE_OPTIONS(target_options, struct target_request);
DECLARE_OPTIONS(target_options_with_timeout, struct target_request); /* where --duration is taken */
DECLARE_OPTIONS(task_options, struct target_request);                /* without whole CPUs */
DECLARE_OPTIONS(control_options, struct control_request);

DECLARE_SETTER(option_add_ids, struct id_list);
DECLARE_SETTER(option_add_cpus, struct id_list);

/* An error for targets that exclude each other. */
MUST_CHECK struct error *target_options_check(const struct target_request *request, bool has_cgroups);

/* Checks that too, takes the operands as the command to run, and refuses a request that names nothing to
 * measure. */
MUST_CHECK struct error *target_options_finish(struct target_request *request,
                                               const struct operands *operands, bool has_cgroups);

/* The options and the command that name this target, as a shell takes them: "-a -- sleep 1". */
ALLOCATES char *target_options_spell(const struct target_request *request, const struct text_list *cgroups);
