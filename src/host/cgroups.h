/* Control groups, as targets of measurement. */
#pragma once

#include "base/text.h"

/* Opens a cgroup's folder, given its path below the root of the hierarchy that perf events follow. */
MUST_CHECK struct error *cgroup_open(const char *name, int *fd);

/* Adds the cgroup of that path; or if it is a regular expression, those whose paths start with a match. */
MUST_CHECK struct error *cgroups_add_matching(struct text_list *names, const char *pattern);
