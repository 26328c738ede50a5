/* What `cohort tables` shows: the tables that there are, and what a check of them found. */
#pragma once

#include "base/io/output.h"
#include "events/tables/table.h"

/* It borrows everything. */
struct table_overview {
    const struct table_set *set;
    const struct id_list *chosen; /* the places in the set of those that serve this machine */
    const char *cpu;              /* NULL if it is unidentified */
};

void table_overview_write_text(const struct table_overview *overview, struct output *output);
void table_overview_write_json(const struct table_overview *overview, const struct notes *notes,
                               struct output *output);
