/* The family of a running process, as /proc lists it. */
#pragma once

#include "base/containers/vector.h"

/* Adds the children of the listed processes, and theirs in turn. */
void process_list_add_descendants(struct id_list *pids);
