/* Parts 1 to 3 of the rule: what keeps two events apart. */
#pragma once

#include "events/metrics/together.h"

/* The gravest first. */
enum obstacle {
    OTHER_CGROUP,
    OTHER_CPUS,
    OTHER_REACH,
    OTHER_PRIVILEGE,
    OTHER_RUN,
    NOT_KNOWN,
    ROTATED,
    NO_OBSTACLE
};

enum obstacle obstacle_between(const struct evidence *evidence, const struct metric *metric, u32 first,
                               u32 second);

/* The reason why two operands cannot be used together, for the caller to free; or NULL. */
char *judge_pair(const struct evidence *evidence, const struct binding *binding, size_t i, size_t j);

/* The same for an event that adds up kinds of core. It may be NO_ID. */
char *judge_sum(const struct evidence *evidence, u32 event);
