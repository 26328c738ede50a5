/* A profile's entries gathered into rows by sort keys, with a column for each of some events: the model
 * behind every view of a report. It borrows the profile and the settings. build.h makes tables, and order.h
 * sorts them. Any number of threads may call the functions that take a const table. */
#pragma once

#include "events/metrics/topdown/tree.h"
#include "views/stacks/weighted_stacks.h"
#include "views/table/event_index.h"
#include "views/table/plan.h"
#include "views/table/rows.h"
#include "views/table/sort_keys.h"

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

    /* Narrows the tables further, as zooming does. Any thread may call it. May be NULL. */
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
    struct row_format format;
    struct row_index index; /* also of the rows that were left out */
    size_t row_id_limit;
    struct id_map last_entry; /* of each function; made by table_entries_in */
    struct id_list earlier_entries;
    struct shared_arena storage;
};

struct table_list {
    VECTOR_OF(struct table);
};

/* Zero may be deinitialised too. */
void table_deinit(struct table *table);
void table_list_deinit(struct table_list *tables);

/* Those that a subject has for the table's keys. */
void table_values_of(const struct table *table, struct subject subject, u64 *values);

/* The id of the row that has these values for the table's keys; or NO_ID. */
u32 table_row_with_values(const struct table *table, const u64 *values);

/* Every row has an id below this. */
static inline size_t table_row_id_limit(const struct table *table)
{
    return table->row_id_limit;
}

/* A slot of a small cache, for a thread that asks for the rows of many frames. Zero is empty. */
struct recent_row {
    u32 context_plus_one;
    u32 frame;
    u32 row;
};

enum { RECENT_ROW_COUNT = 1 << 13 };

static inline struct recent_row *recent_row_slot(struct recent_row *recent, u32 context, u32 frame)
{
    return &recent[id_map_hash(context, frame) % RECENT_ROW_COUNT];
}

static inline bool recent_row_is(const struct recent_row *slot, u32 context, u32 frame)
{
    return slot->context_plus_one == context + 1 && slot->frame == frame;
}

/* The id of the row that a frame of a stack belongs to; or NO_ID, as for the marker of a cut. `recent` has
 * RECENT_ROW_COUNT slots. */
u32 table_row_of_frame(const struct table *table, struct recent_row *recent, u32 context, u32 frame);

/* The column of an entry, or NO_ID if it is not one of the table's. */
u32 table_member_of_entry(const struct table *table, const struct entry *entry);

/* Goes through those of some neighbouring stacks that are the table's. */
struct stack_cursor {
    const struct table *table;
    u32 next;
    u32 end;

    const struct weighted_stack *stack;
    u32 id;
    u32 member;
    u32 kept; /* how many outermost frames it shares with the last one, in the same event and context */
};

/* Of those that a cursor may go through. */
static inline size_t table_stack_count(const struct table *table)
{
    return selection_count(&table->own.stacks, table->stacks->count);
}

static inline struct stack_cursor table_stacks_in(const struct table *table, size_t first, size_t end)
{
    return (struct stack_cursor){.table = table, .next = (u32)first, .end = (u32)end};
}

/* False at the end. */
bool stack_cursor_next(struct stack_cursor *cursor);

/* Adds the ids of the entries that lie in a real function, in any build of it. NO_ID has none. */
void table_entries_in(struct table *table, u32 function, struct id_list *entries);

/* For any part of the table, such as a row or an instruction: adds an entry or stacks to what is known of it,
 * and works out each of the table's metrics from that. `began_there` says whether the entry's intervals began
 * in that part. */
void table_add_evidence(const struct table *table, struct row_evidence *evidence, const struct entry *entry,
                        u32 member, bool began_there);
void table_add_sums(const struct table *table, struct row_evidence *evidence, u32 member,
                    const struct stack_sums *sums);
void table_estimate(const struct table *table, const struct row_evidence *evidence,
                    struct estimate *estimates);

/* For a view that gathers some of a row's samples into a row of its own, in a table that has children: make
 * it with the values, id and frame of another, add stacks to it, and work out its metrics. */
struct row table_empty_row(const struct table *table, const struct row *model, struct arena *storage);
void table_add_stack(const struct table *table, struct row *row, u32 member,
                     const struct weighted_stack *stack, bool is_own);
void table_estimate_row(const struct table *table, struct row *row);

/* For a table that splits modes. */
static inline void row_add_to_mode(struct row *row, u32 member, u32 cpu_mode, struct weight weight)
{
    if (cpu_mode == PERF_RECORD_MISC_KERNEL)
        weight_add(&row->in_kernel[member], weight);
    else if (cpu_mode == PERF_RECORD_MISC_USER)
        weight_add(&row->in_user[member], weight);
}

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
