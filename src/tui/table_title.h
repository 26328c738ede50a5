/* What the views of a table say of it first in their title. */
#pragma once

#include "views/table/table.h"

/* Appends its events, with the one that sorts in brackets, and whether self or children sort. */
void table_title_write(const struct table *table, struct output *title);
