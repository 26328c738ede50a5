/* A profile's entries gathered into rows by sort keys, with a column for each of some events: the model
 * behind every view of a report. It borrows the profile and the settings. A table remembers what it has been
 * asked, so it is for one thread; other threads may make their own of the same profile. */
#pragma once

#include "events/metrics/topdown/tree.h"
#include "views/event_index.h"
#include "views/sort_keys.h"
#include "views/table_plan.h"
#include "views/weighted_stacks.h"

/* Weights have an item for each event of the table. */
struct row {
    const u64 *values; /* one for each sort key */
    struct weight *self;
    struct weight *in_kernel; /* these two are parts of `self`; NULL unless the settings split modes */
    struct weight *in_user;
    struct weight *children;       /* its own and those of all that it called; NULL unless the settings ask */
    struct row_evidence *evidence; /* NULL in a table that needs none */
    struct estimate *metrics;      /* one for each of the table's */
    struct row_evidence *children_evidence; /* these two are the same for `children` */
    struct estimate *children_metrics;
    u32 id;    /* its place before sorting */
    u32 frame; /* one of those that it holds; NO_ID in a profile without code */
};

/* What orders the rows before anything else does. */
struct ordering {
    enum {
        ORDER_BY_PERIOD,
        ORDER_BY_OWN_PERIOD,
        ORDER_BY_SAMPLES,
        ORDER_BY_KEYS,
        ORDER_BY_METRIC,
        ORDER_BY_KERNEL,
        ORDER_BY_USER
    } kind;
    u32 member;
    const struct metric *metric;
};

/* By the rows' own samples; or if it is that already, by those with their children. */
static inline struct ordering ordering_turned(struct ordering ordering)
{
    bool is_by_own = ordering.kind == ORDER_BY_OWN_PERIOD;
    return (struct ordering){is_by_own ? ORDER_BY_PERIOD : ORDER_BY_OWN_PERIOD, .member = ordering.member};
}

/* What makes a node of a call tree. The last two need a profile with lines. */
enum call_key { CALLS_BY_FUNCTION, CALLS_BY_LINE, CALLS_BY_ADDRESS };

struct table_settings {
    struct sort_key_list keys;
    enum grouping grouping;
    enum kinds_shown kinds;
    struct ordering ordering;
    const struct metric_list *metrics; /* borrowed, or NULL */
    bool with_children;
    bool keeps_evidence; /* even where there is no metric */
    bool adds_up_time;   /* time on and off the CPU are shown as shares of their sum */
    bool is_relative;    /* percentages are of what passed the filter, and not of all */

    bool splits_modes; /* this needs a profile with code, as does name_part */
    bool skips_empty;  /* events with no samples get no column and no table */
    enum call_key call_key;

    /* These leave rows out once they are added up. */
    const char *name_part; /* that the row's function must have in its name; or NULL */
    u32 least_samples;

    /* Narrows the tables further, as zooming does. May be NULL. */
    bool (*admits)(const void *context, const struct profile *profile, struct subject subject);
    const void *context;
};

struct table {
    const struct profile *profile;
    const struct code_table *code; /* the profile's */
    const struct table_settings *settings;
    const struct weighted_stacks *stacks;
    struct id_list events; /* of the profile, in the order of the columns */
    bool is_group;         /* the events are those of one group, and not merely side by side */
    struct weight *totals; /* one for each event: what percentages are of */
    u32 total_time;        /* the member that all shares are of, if the settings add up time; or NO_ID */
    struct binding_list metrics;
    struct topdown_tree topdown; /* among those; empty if none of it can have a value */
    bool shows_one_member;       /* to people, as the events were recorded for that tree alone */
    struct row_evidence whole;
    VECTOR(struct row) rows;
    struct ordering ordering; /* with a member that this table has */

    struct event_items own; /* the entries and stacks among which its own are */
    struct id_list members; /* by the event of an entry: its column, or NO_ID */
    struct string_table row_values;
    struct id_map rows_by_subject;
    struct recent_row *recent_rows; /* by frame */
    struct id_map last_entry;       /* of each symbol; made by table_entries_in */
    struct id_list earlier_entries;
    struct arena storage;
};

struct table_list {
    VECTOR_OF(struct table);
};

/* `stacks` may be NULL if the settings ask for no children and no call tree is going to be made. */
void table_list_init(struct table_list *tables, const struct profile *profile,
                     const struct weighted_stacks *stacks, const struct table_settings *settings);
void table_list_deinit(struct table_list *tables);

/* A table of the same events as another, with other settings. Zero may be deinitialised too. */
void table_init_like(struct table *table, const struct table *model, const struct table_settings *settings);
void table_deinit(struct table *table);

/* A member that the table lacks stands for its first. */
void table_sort(struct table *table, struct ordering ordering);

/* The id of the row that a frame of a stack belongs to; or NO_ID for the marker of a cut. */
u32 table_row_of_frame(struct table *table, u32 context, u32 frame);

/* The id of the row that has these values for the table's keys; or NO_ID. */
u32 table_row_with_values(const struct table *table, const u64 *values);

/* Every row that has been asked for has an id below this. */
static inline size_t table_row_id_limit(const struct table *table)
{
    return table->row_values.count;
}

/* The column of a stack or an entry, or NO_ID if it is not one of the table's. */
u32 table_member_of_stack(const struct table *table, const struct weighted_stack *stack);
u32 table_member_of_entry(const struct table *table, const struct entry *entry);

/* Adds the ids of the entries that lie in a symbol. */
void table_entries_in(struct table *table, const struct symbol *symbol, struct id_list *entries);

/* For any part of the table, such as a row or an instruction: adds an entry to what is known of it, and works
 * out each of the table's metrics from that. `began_there` says whether the entry's intervals began in that
 * part. */
void table_add_evidence(const struct table *table, struct row_evidence *evidence, const struct entry *entry,
                        u32 member, bool began_there);
void table_estimate(const struct table *table, const struct row_evidence *evidence,
                    struct estimate *estimates);

/* For a view that gathers some of a row's samples into a row of its own, in a table that has children: make
 * it, add stacks to it, work out its metrics, and put several in the table's order. */
struct row table_empty_row(const struct table *table, u32 id, u32 frame, struct arena *storage);
void table_add_stack(const struct table *table, struct row *row, u32 member,
                     const struct weighted_stack *stack, bool is_own);
void table_estimate_row(const struct table *table, struct row *row);
void table_sort_rows(const struct table *table, struct row *rows, size_t count);

static inline const struct event *table_event(const struct table *table, size_t member)
{
    return profile_event(table->profile, table->events.items[member]);
}

/* The members whose weights people are shown: all, or only the one that sorts. */
static inline size_t table_shown_count(const struct table *table)
{
    return table->shows_one_member ? 1 : table->events.count;
}

static inline size_t table_shown_member(const struct table *table, size_t place)
{
    return table->shows_one_member ? table->ordering.member : place;
}

static inline const struct dimension *table_dimension(const struct table *table, size_t key)
{
    return table->settings->keys.items[key].dimension;
}

/* Of all its events together. */
static inline u64 table_sample_count(const struct table *table)
{
    u64 samples = 0;
    for (size_t i = 0; i < table->events.count; i++)
        samples += table->totals[i].samples;
    return samples;
}

/* The value that a row shows for a key. */
static inline u64 table_value(const struct table *table, const struct row *row, size_t key)
{
    if (!table_dimension(table, key)->is_summed)
        return row->values[key];
    u64 samples = 0;
    for (size_t i = 0; i < table->events.count; i++)
        samples += row->self[i].samples;
    return row->values[key] * samples;
}

/* For a key of text. */
static inline const char *table_text(const struct table *table, const struct row *row, size_t key)
{
    return dimension_text(table_dimension(table, key), profile_value_names(table->profile), row->values[key]);
}

/* A weight's share of its event's total, by period, from 0 to 100. */
static inline double table_percent(const struct table *table, size_t member, struct weight weight)
{
    u64 total = table->totals[table->total_time == NO_ID ? member : table->total_time].period;
    return total ? 100.0 * (double)weight.period / (double)total : 0;
}

/* The weights and the metrics that a row is shown with and sorted by: those with its children, if it has any.
 */
static inline const struct weight *row_weights(const struct row *row)
{
    return row->children ? row->children : row->self;
}

static inline const struct estimate *row_metrics(const struct row *row)
{
    return row->children_metrics ? row->children_metrics : row->metrics;
}

/* The share that a row is sorted and limited by. */
static inline double table_row_percent(const struct table *table, const struct row *row)
{
    return table_percent(table, table->ordering.member, row_weights(row)[table->ordering.member]);
}
