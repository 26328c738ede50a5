/* A profile's entries gathered into rows by sort keys, with a column for each of some events: the model
 * behind every view of a report. It borrows the profile and the settings. */
#pragma once

#include "profile/sort_keys.h"
#include "profile/traces.h"

/* Weights have an item for each event of the table. */
struct row {
    const u64 *values; /* one for each sort key */
    struct weight *self;
    struct weight *children;       /* its own and those of all that it called; NULL unless the settings ask */
    struct row_evidence *evidence; /* NULL in a table that needs none */
    struct estimate *metrics;      /* one for each of the table's */
    struct row_evidence *children_evidence; /* these two are the same for `children` */
    struct estimate *children_metrics;
    u32 id;    /* its place before sorting */
    u32 frame; /* one of those that it holds; NO_ID without DETAIL_PLACE */
};

enum grouping {
    GROUPING_AS_RECORDED, /* a table for each group, and for each plain event */
    GROUPING_ALL,         /* as that, but the plain events share one table */
    GROUPING_NONE,        /* a table for each event */
};

/* What orders the rows before anything else does. */
struct ordering {
    enum { ORDER_BY_PERIOD, ORDER_BY_OWN_PERIOD, ORDER_BY_SAMPLES, ORDER_BY_KEYS, ORDER_BY_METRIC } kind;
    u32 member;
    const struct metric *metric;
};

struct table_settings {
    struct sort_key_list keys;
    enum grouping grouping;
    struct ordering ordering;
    const struct metric_list *metrics; /* borrowed, or NULL */
    const struct entry_list *entries;  /* a copy of the profile's, where those go on changing; or NULL */
    bool with_children;
    bool keeps_evidence; /* even where there is no metric */
    bool is_relative;    /* percentages are of what passed the filter, and not of all */

    /* Narrows the tables further, as zooming does. May be NULL. */
    bool (*admits)(const void *context, struct profile *profile, const struct subject *subject);
    const void *context;
};

void table_settings_deinit(struct table_settings *settings);

struct table {
    struct profile *profile;
    const struct table_settings *settings;
    const struct entry_list *entries;
    const struct traces *traces; /* empty without DETAIL_STACK */
    struct id_list events;       /* of the profile, in the order of the columns */
    bool is_group;               /* the events are those of one group, and not merely side by side */
    struct weight *totals;       /* one for each event: what percentages are of */
    struct binding_list metrics;
    struct row_evidence whole;
    VECTOR(struct row) rows;
    struct ordering ordering; /* with a member that this table has */

    struct string_table row_values;
    struct id_map rows_by_subject;
    VECTOR(struct recent_row) recent; /* by frame */
    struct id_map last_entry;         /* of each symbol; made by table_entries_in */
    struct id_list earlier_entries;
    struct arena storage;
};

struct table_list {
    VECTOR_OF(struct table);
};

/* `traces` may be NULL if the settings ask for no children and no call tree is going to be made. */
void table_list_init(struct table_list *tables, struct profile *profile, const struct traces *traces,
                     const struct table_settings *settings);
void table_list_deinit(struct table_list *tables);

/* A member that the table lacks stands for its first. */
void table_sort(struct table *table, struct ordering ordering);

/* The id of the row that a frame of a trace belongs to; or NO_ID for the marker of a cut. */
u32 table_row_of_frame(struct table *table, u32 context, u32 frame);

/* The column of a trace or an entry, or NO_ID if it is not one of the table's. */
u32 table_member_of(struct table *table, const struct trace *trace);
u32 table_member_of_entry(struct table *table, const struct entry *entry);

/* Adds the ids of the entries that lie in a symbol. */
void table_entries_in(struct table *table, const struct symbol *symbol, struct id_list *entries);

/* For any part of the table, such as a row or an instruction: adds an entry to what is known of it, and works
 * out each of the table's metrics from that. `began_there` says whether the entry's intervals began in that
 * part. */
void table_add_evidence(const struct table *table, struct row_evidence *evidence, const struct entry *entry,
                        u32 member, bool began_there);
void table_estimate(const struct table *table, const struct row_evidence *evidence,
                    struct estimate *estimates);

static inline const struct event *table_event(const struct table *table, size_t member)
{
    return &table->profile->events.events.items[table->events.items[member]];
}

/* A weight's share of its event's total, by period, from 0 to 100. */
static inline double table_percent(const struct table *table, size_t member, struct weight weight)
{
    u64 total = table->totals[member].period;
    return total ? 100.0 * (double)weight.period / (double)total : 0;
}

/* Those that a row is shown with and sorted by. */
static inline const struct estimate *row_metrics(const struct row *row)
{
    return row->children_metrics ? row->children_metrics : row->metrics;
}

/* The share that a row is sorted and limited by. */
static inline double table_row_percent(const struct table *table, const struct row *row)
{
    return table_percent(table, table->ordering.member,
                         (row->children ? row->children : row->self)[table->ordering.member]);
}

/* Between table.c and table_children.c. */
void table_add_children(struct table *table);
