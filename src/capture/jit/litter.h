/* Node cannot be told through its environment where to put its jitdump, nor to do without V8's log. So what
 * it has left in its working folder only because of --runtimes is removed. */
#pragma once

#include "capture/target.h"

/* Whether only a command of ours is measured, for which the user has not asked for those files. */
bool litter_is_ours(const struct target_request *target);

/* Whether the command line of a process asks for them; false once that has gone. */
bool process_asks_for_v8_files(u32 pid);

/* Removes a dump, if it is V8's, and the logs of the same process that were written since a date. */
void remove_v8_litter(int folder_fd, const char *dump_name, u64 oldest_date);
