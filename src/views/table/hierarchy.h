/* A table's rows nested by their keys, as perf's --hierarchy has them. Each level is a table of its own, by
 * the keys down to that level, so the together rule judges its rows as it does any others. It borrows the
 * table, which is its last level. */
#pragma once

#include "views/table/outline.h"

struct hierarchy {
    struct outline outline; /* each row comes just before its parts */
    struct hierarchy_level *levels;
    size_t level_count;
};

/* Each level is in the order that the table has now. */
void hierarchy_init(struct hierarchy *hierarchy, const struct table *table);
void hierarchy_deinit(struct hierarchy *hierarchy);
