/* Which events of a profile share a table. A plan owns its lists, and any thread may read it. */
#pragma once

#include "events/metrics/metrics.h"
#include "profile/profile.h"

enum grouping {
    GROUPING_AS_RECORDED, /* a table for each group, and for each plain event */
    GROUPING_ALL,         /* as that, but the plain events share one table */
    GROUPING_NONE,        /* a table for each event */
};

/* For an event that was recorded on several kinds of core. */
enum kinds_shown {
    KINDS_APART,
    KINDS_ADDED, /* but a group stays too if some member of it is on no other kind */
    KINDS_ADDED_THEN_APART,
};

struct planned_table {
    struct id_list events;
    bool is_group;
    bool takes_more_groups;
};

struct table_plan {
    VECTOR_OF(struct planned_table);
};

/* The groups that a top-down tree or a bridged metric is spread over share a table. `metrics` may be NULL. */
void table_plan_init(struct table_plan *plan, const struct profile *profile,
                     const struct metric_list *metrics, enum grouping grouping, enum kinds_shown kinds);
void table_plan_deinit(struct table_plan *plan);
