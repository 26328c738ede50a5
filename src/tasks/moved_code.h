/* To get huge pages, a program may copy its code, map anonymous memory over it, and copy it back. BOLT,
 * iodlr, HHVM, MySQL and Node do. The addresses stay the same, so that code stays its file's. */
#pragma once

#include "tasks/tasks.h"

/* As address_space_map on the process's space, but for such memory. */
void process_map(struct process *process, const struct binary_set *binaries, struct mapping mapping);
