/* Puts the rows of a table in order, on every core. */
#pragma once

#include "views/table/table.h"

/* A member that the table lacks stands for its first. */
void table_sort(struct table *table, struct ordering ordering);

/* Puts rows that table_empty_row has made into the table's order. */
void table_sort_rows(const struct table *table, struct row *rows, size_t count);

/* Makes these the table's rows, in that ordering. The list is left in the same order. */
void table_set_rows(struct table *table, struct keyed_row *rows, size_t count, struct ordering ordering);
