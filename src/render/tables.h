/* What `cohort tables` shows: the tables that there are, and what a check of them found. */
#pragma once

#include "base/io/output.h"
#include "events/tables/check.h"

/* It borrows everything. */
struct table_overview {
    const struct table_set *set;
    const struct id_list *chosen; /* the places in the set of those that serve this machine */
    const char *cpu;              /* NULL if it is unidentified */
};

void table_overview_write_text(const struct table_overview *overview, struct output *output);
void table_overview_write_json(const struct table_overview *overview, const struct notes *notes,
                               struct output *output);

/* `of_search` has the problems that belong to no table, such as a mapfile's. */
void table_checks_write_text(const struct table_checks *checks, const struct table_problems *of_search,
                             struct output *output);
void table_checks_write_json(const struct table_checks *checks, const struct table_problems *of_search,
                             const struct notes *notes, struct output *output);
