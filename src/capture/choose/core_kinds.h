/* CPUs with several kinds of core. Each kind has a PMU of its own, and no group can span two. */
#pragma once

#include "events/request.h"
#include "host/pmus.h"

/* Replaces each group that has hardware events by one for each kind of core that it can run on, with members
 * named as in cpu_core/cycles/. With one kind of core, nothing changes. */
MUST_CHECK struct error *request_list_split_by_core_kind(struct request_list *list,
                                                         const struct pmu_list *pmus);

/* Whether any member is for that kind alone. */
bool group_request_names_kind(const struct group_request *group, const char *kind);
