/* Goes through all of a table: each event must have an encoding, and each formula must parse, use only what
 * exists, and evaluate. An event is also encoded for this kernel, where the table serves this machine and the
 * PMU is here. Use this from one thread. */
#pragma once

#include "events/tables/table.h"

/* It borrows its table. */
struct table_check {
    const struct vendor_table *table;
    size_t event_count;
    size_t metric_count;
    struct table_problems problems;
};

struct table_checks {
    VECTOR_OF(struct table_check);
};

/* Adds one for each table that has files. */
void table_set_check(const struct table_set *set, struct table_checks *checks);
void table_checks_deinit(struct table_checks *checks);
