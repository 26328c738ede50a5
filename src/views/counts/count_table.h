/* Readings added up into rows, with the metrics that the together rule allows each row: the model behind
 * stat. It borrows the setup and the metrics. */
#pragma once

#include "base/statistics.h"
#include "events/metrics/together.h"
#include "perfdata/stat/stat_file.h"

/* The same event on every kind of core. */
struct kind_total {
    char *name;
    u32 event;          /* the first of them */
    u32 kinds;          /* how many have it */
    u64 scaled;         /* the sum of their scaled counts */
    struct count count; /* the sum as it was read */
    u64 overhead;
    bool has_run; /* these two on any kind */
    bool was_rotated;
};

/* Each array has an item for each event. Counts are sums over all runs. */
struct count_row {
    char *label;                 /* as perf has it: "CPU0", "S0-D0-C1", "python3-41"; NULL for the whole */
    i32 tid;                     /* where the row is one thread; or -1 */
    i32 cpu;                     /* the same for one CPU */
    struct cpu_place place;      /* as far as the aggregation tells them apart */
    u32 region;                  /* or WHOLE_RUN */
    struct region_reading times; /* zero unless regions are measured */
    u64 *overheads;
    struct id_list cpus;
    struct count *counts;
    u64 *scaled;             /* the estimates, for which each counter is scaled by its own times */
    struct scaled_sum *sums; /* of the run that is being added */
    u64 *unscaled_before;    /* the values before that run */
    struct moments *spreads; /* of each run's scaled count */
    bool *has_counter;
    struct binding_list metrics;
    VECTOR(struct kind_total) totals;
};

struct count_table {
    const struct stat_setup *setup;
    struct id_list sum_places; /* for each event: itself, or the first instance, to which it adds */
    struct count_row whole;
    MAP(struct count_row) rows; /* none for AGGREGATE_ALL */
    size_t widest_label;        /* among the rows, unless they are threads */
    u32 runs;
    const struct reading *readings; /* one for each run */
    const struct reading *last;
    u64 duration; /* the sum of the runs' */
    struct moments durations;
};

/* `readings` are one for each run, or the one difference of an interval; they are borrowed. */
void count_table_init(struct count_table *table, const struct stat_setup *setup,
                      const struct metric_list *metrics, const struct reading *readings, size_t count);
void count_table_deinit(struct count_table *table);

/* Refuses an aggregation that these counters cannot give. */
MUST_CHECK struct error *aggregation_check(enum aggregation aggregation, const struct reading *counters);

/* An event's count as it is shown: the mean of the runs, scaled unless the setup says not, before any unit.
 */
double count_table_value(const struct count_table *table, const struct count_row *row, size_t event);

/* The same without the division by the number of runs. */
u64 count_table_sum(const struct count_table *table, const struct count_row *row, size_t event);

/* An event's name as it is shown, which tells instances apart if they are not added up. The caller frees it.
 */
ALLOCATES char *count_table_name(const struct count_table *table, size_t event);

/* Whether a row has a line for the event. One that could not be opened is in every row. */
bool count_row_shows(const struct count_table *table, const struct count_row *row, size_t event);

/* Notes the events that never got a counter; and with `all`, also those that are absent or were multiplexed,
 * which the formats for programs say in their own fields. */
void count_table_explain(const struct count_table *table, bool all, struct notes *notes);
