/* Where tables are looked for, and the copies that `cohort tables add` keeps for the user. Each copy is a
 * folder in $XDG_DATA_HOME/cohort/tables/v1, laid out as its source was. Use this from one thread. */
#pragma once

#include "events/tables/table.h"

/* Adds the tables of the folders in COHORT_TABLES, in its order, and then the kept ones by name. */
void table_set_search_all(struct table_set *set, const struct cpu_identity *only,
                          struct table_problems *problems);

/* The name under which a table is kept, borrowed from it; or NULL if it is used where it lies. */
const char *table_kept_name(const struct vendor_table *table);

/* Copies the files of a set that was found by searching `path`. The copy takes the place of one with that
 * name only when it is whole. The caller frees the copy's path. */
MUST_CHECK struct error *tables_keep(const struct table_set *set, const char *path, const char *name,
                                     char **copy);
MUST_CHECK struct error *tables_remove(const char *name);
