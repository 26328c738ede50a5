/* For a command that either reads a recording, or makes one and then reads it. */
#pragma once

#include "commands/analysis/input.h"
#include "commands/command.h"
#include "commands/measure/record/record_session.h"

/* Records into `saved`, or if that is NULL into a file that is gone once it has been opened. It sets the
 * invocation's exit status to the workload's. */
MUST_CHECK struct error *record_and_open(struct record_request *request, const char *saved,
                                         struct input_settings *settings, struct input *input,
                                         struct invocation *invocation);

/* For reading a recording that exists: an error for a command, and for any option that says how to record but
 * those that are `allowed`. These are given by the names in their rows, or by the letter of one that has no
 * name. */
MUST_CHECK struct error *refuse_recording_options(const struct operands *operands,
                                                  const struct text_list *allowed,
                                                  const struct input_settings *settings);

/* Of a recording that exists, -p, -t and -C choose samples. */
void filter_by_target(struct input_settings *settings, struct target_request *target);

/* What --save keeps is to be read back, which a pipe or a device cannot be. */
MUST_CHECK struct error *check_saved_path(const char *path);
