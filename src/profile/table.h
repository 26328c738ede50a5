/* A profile's entries gathered into rows by sort keys, with a column for each of some events: the model
 * behind every view of a report. It borrows the profile and the keys. */
#pragma once

#include "profile/sort_keys.h"

struct row {
    const u64 *values;   /* one for each sort key */
    struct weight *self; /* one for each event of the table */
};

struct table {
    struct profile *profile;
    const struct sort_key_list *keys;
    struct id_list events; /* of the profile, in the order of the columns */
    bool is_group;         /* the events are those of one group, and not merely side by side */
    struct weight *totals; /* one for each event */
    VECTOR(struct row) rows;
    u32 sorted_by; /* an index into `events` */

    struct string_table row_values;
    struct arena weights;
};

enum grouping {
    GROUPING_AS_RECORDED, /* a table for each group, and for each plain event */
    GROUPING_ALL,         /* as that, but the plain events share one table */
    GROUPING_NONE,        /* a table for each event */
};

struct table_settings {
    struct sort_key_list keys;
    enum grouping grouping;
    u32 sort_member;
};

struct table_list {
    VECTOR_OF(struct table);
};

void table_list_init(struct table_list *tables, struct profile *profile,
                     const struct table_settings *settings);
void table_list_deinit(struct table_list *tables);

/* Puts the heaviest rows of that member first; of the first member, if the table has no such one. */
void table_sort(struct table *table, u32 member);

static inline const struct event *table_event(const struct table *table, size_t member)
{
    return &table->profile->events->events.items[table->events.items[member]];
}

/* A weight's share of its event's total, by period, from 0 to 100. */
static inline double table_percent(const struct table *table, size_t member, struct weight weight)
{
    u64 total = table->totals[member].period;
    return total ? 100.0 * (double)weight.period / (double)total : 0;
}
