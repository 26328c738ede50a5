/* Adds a profile's stacks and entries up into the rows of a table, on every core. */
#pragma once

#include "views/table/table.h"

/* For a table that has its members and its format: gives it its index and its row_id_limit, and adds to its
 * totals and its `whole`. Returns all the rows by their ids, for the caller to free. */
ALLOCATES struct keyed_row *table_add_up(struct table *table);
