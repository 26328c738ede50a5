/* Makes the tables of a profile, on every core: their columns, their metrics and their rows, in order. A
 * table borrows the profile, the stacks and the settings. */
#pragma once

#include "views/table/table.h"

/* `stacks` may be NULL if the settings ask for no children and no call tree is going to be made. */
void table_list_init(struct table_list *tables, const struct profile *profile,
                     const struct weighted_stacks *stacks, const struct table_settings *settings);

/* The same in less memory, for tables of which no call tree, peek or hierarchy is going to be made. */
void table_list_init_flat(struct table_list *tables, const struct profile *profile,
                          const struct table_settings *settings);

/* A table of the same events as another, with other settings. */
void table_init_like(struct table *table, const struct table *model, const struct table_settings *settings);
