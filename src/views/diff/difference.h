/* The tables of two profiles, with their rows matched by name. Each profile is of one run, or is several
 * merged. It borrows the tables and the runs. Changes are of the counts of one whole run: the mean, scaled up
 * where the event was multiplexed. Weights stay as they were recorded, and add up all the runs.
 * commands/diff/model.h makes one from paths. */
#pragma once

#include "base/notes.h"
#include "views/diff/binary_aliases.h"
#include "views/diff/change.h"
#include "views/diff/runs.h"
#include "views/table/table.h"

enum side { SIDE_OLD, SIDE_NEW, SIDE_COUNT };

/* The rows of one table that have the same names. */
struct difference_side {
    struct weight *weights; /* for each event of that table */
    struct row_evidence evidence;
    struct estimate *metrics; /* for each metric of that table */

    /* Only with several runs: for each pair of events and then each pair of metrics, the value in each run.
     */
    double *run_values;
};

struct difference_row {
    const u32 *names; /* in difference.texts, for each sort key */
    struct difference_side sides[SIDE_COUNT];
    struct change *events;  /* for each pair of events */
    struct change *metrics; /* for each pair of metrics; NAN where a side withholds it */
    double rank;
    u32 id;
};

/* The places of one event, or one metric, in the two tables. */
struct pair {
    u32 places[SIDE_COUNT];
};

struct difference {
    struct table *tables[SIDE_COUNT];
    const struct run_list *runs[SIDE_COUNT];
    VECTOR(struct pair) events;
    VECTOR(struct pair) metrics;
    struct change *totals;              /* of each event's count */
    VECTOR(struct difference_row) rows; /* the greatest change first */
    bool is_absolute;
    u32 sort_member;

    double *run_totals[SIDE_COUNT]; /* as a row's run_values, for the events */
    struct string_table texts;
    struct string_table keys; /* the names of each row, by its id */
    struct arena storage;
};

struct difference_list {
    VECTOR_OF(struct difference);
    char *only_old; /* the names of the events that the new side lacks; empty if it lacks none */
};

struct compared_side {
    struct table_list *tables; /* of all its runs together */
    const struct run_list *runs;
};

/* One for each two tables that have events in common. Their settings must keep evidence, and have keys of
 * text. */
MUST_CHECK struct error *difference_list_init(struct difference_list *list,
                                              const struct compared_side sides[SIDE_COUNT],
                                              const struct binary_aliases *aliases, bool is_absolute,
                                              struct notes *notes);
void difference_list_deinit(struct difference_list *list);

/* "new", "vanished", or NULL for a row that both sides have. */
const char *difference_row_presence(const struct difference *difference, const struct difference_row *row);

/* By how many percent one event of a row has clearly grown: by its count, and where shares are compared also
 * against all other rows, whichever is less. 0 if it has not. */
double difference_growth(const struct difference *difference, const struct difference_row *row, size_t event);

/* The same for the total, which shares cannot show. As shares are for runs that may differ in speed, a
 * quarter more time is then allowed for. */
double difference_total_growth(const struct difference *difference, size_t event);

/* Whether it has that share, in percent, of some event on some side. */
bool difference_row_reaches(const struct difference *difference, const struct difference_row *row,
                            double percent);

/* The count and the times of an event on one side, over all its runs; all 0 where the recording does not have
 * them. */
struct count difference_count(const struct difference *difference, enum side side, size_t event);

/* What the recorded weights of an event on one side are multiplied by, to stand for one whole run. */
double difference_scale(const struct difference *difference, enum side side, size_t event);

/* Whether some side has more than one run, so that the spread between runs is known. */
static inline bool difference_has_spread(const struct difference *difference)
{
    return difference->runs[SIDE_OLD]->count > 1 || difference->runs[SIDE_NEW]->count > 1;
}

static inline const struct event *difference_event(const struct difference *difference, size_t event)
{
    return table_event(difference->tables[SIDE_NEW], difference->events.items[event].places[SIDE_NEW]);
}

static inline const struct metric *difference_metric(const struct difference *difference, size_t metric)
{
    u32 place = difference->metrics.items[metric].places[SIDE_NEW];
    return difference->tables[SIDE_NEW]->metrics.items[place].metric;
}

static inline bool difference_has_topdown(const struct difference *difference)
{
    return difference->tables[SIDE_OLD]->topdown.count || difference->tables[SIDE_NEW]->topdown.count;
}

static inline const struct sort_key_list *difference_keys(const struct difference *difference)
{
    return &difference->tables[SIDE_NEW]->settings->keys;
}

static inline const char *difference_row_name(const struct difference *difference,
                                              const struct difference_row *row, size_t key)
{
    return string_table_text(&difference->texts, row->names[key]);
}

static inline const struct estimate *difference_estimate(const struct difference *difference,
                                                         const struct difference_row *row, enum side side,
                                                         size_t metric)
{
    return &row->sides[side].metrics[difference->metrics.items[metric].places[side]];
}
