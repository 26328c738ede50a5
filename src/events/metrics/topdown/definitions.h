/* The top-down metrics of this machine, as definitions: one set for each kind of core that has a method. Any
 * thread may make its own. */
#pragma once

#include "base/containers/arena.h"
#include "events/metrics/definition.h"

/* Adds them with parents before their parts. The texts that are not constant are put into `storage`. */
void topdown_define(struct metric_definitions *definitions, struct arena *storage, bool is_for_sampling);

/* Whether some CPU's method has a metric or a group of that name, in any letter case. */
bool topdown_names_part(const char *name);
