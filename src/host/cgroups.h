/* Control groups, as targets of measurement. */
#pragma once

#include "base/error.h"

/* Opens a cgroup's folder, given its path below the root of the hierarchy that perf events follow. */
MUST_CHECK struct error *cgroup_open(const char *name, int *fd);
