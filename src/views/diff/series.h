/* One event of a baseline beside the same event of any number of other recordings, as perf diff shows them. A
 * series borrows the differences that it is made of, and is for one thread. */
#pragma once

#include "views/diff/difference.h"

enum computation { COMPUTE_DELTA_ABS, COMPUTE_DELTA, COMPUTE_RATIO, COMPUTE_WEIGHTED };

struct series_settings {
    enum computation computation;
    double weights[SIDE_COUNT]; /* for COMPUTE_WEIGHTED */
    size_t order;               /* the file by whose column the rows are sorted; 0 is the baseline */
    bool only_baseline;         /* leaves out the rows that the baseline lacks */
    double percent_limit;
};

/* A row in one file. Both numbers stand for one whole run. */
struct series_cell {
    double period;
    double total;
};

struct series_row {
    const struct difference *difference; /* these two give its names */
    const struct difference_row *row;
    struct series_cell *cells; /* for each file */
    double rank;
    u32 id;
};

struct difference_series {
    const struct difference *first; /* these two give its event and its keys */
    size_t event;
    size_t file_count;
    VECTOR(struct series_row) rows;
    struct arena storage;
};

/* `lists` holds the baseline against each other file in turn, all from one list of the baseline's tables. The
 * event is a pair of `first`, which is in the first list. */
void difference_series_init(struct difference_series *series, const struct difference_list *const lists[],
                            size_t list_count, const struct difference *first, size_t event,
                            const struct series_settings *settings);
void difference_series_deinit(struct difference_series *series);

static inline double series_percent(struct series_cell cell)
{
    return cell.period > 0 ? 100 * cell.period / cell.total : 0;
}

/* What is computed from a row in the baseline and in another file; NAN if a file that it needs lacks the row.
 */
double series_compute(const struct series_settings *settings, const struct series_row *row, size_t file);
