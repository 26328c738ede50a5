/* The arguments of programs that start during a recording, which tell one run of a compiler from another. */
#pragma once

#include "perfdata/record.h"

/* A sink whose context is a struct output. At an exec it appends the command line, in the form of
 * ENCLOSED_COMMAND_LINES, if the process is still there. */
MUST_CHECK struct error *command_lines_take_record(void *lines, const struct record *record);
