/* Puts the rows of a table in order, on every core. table.h has what views ask of it. */
#pragma once

#include "views/table/table.h"

/* Makes these the table's rows, in that ordering. The list is left in the same order. */
void table_set_rows(struct table *table, struct keyed_row *rows, size_t count, struct ordering ordering);
