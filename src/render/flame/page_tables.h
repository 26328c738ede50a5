/* The events and metrics of a table, and the together rule, from which the page's estimate.js works out
 * metrics. */
#pragma once

#include "render/json.h"
#include "views/table/table.h"

/* The keys "events", "metrics" and "topdown". The side is the one that packed_stacks.h gives its profile. */
void page_table_write(const struct table *table, u32 side, struct json *json);

/* The key "rule". */
void page_rule_write(struct json *json);
