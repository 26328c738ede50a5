/* Fuzz targets that give their bytes to whole commands, as the recording to read. They reach the readers that
 * only one command has. The commands print, so run them with standard output and error closed. */
#pragma once

#include "base/cursor.h"

/* Switch records and the scheduler's tracepoints. */
void fuzz_waits(struct span bytes);

/* What `calls --save` keeps. */
void fuzz_calls(struct span bytes);

/* The header's features, branches, data addresses, and the views that the target "recording" lacks. */
void fuzz_views(struct span bytes);
