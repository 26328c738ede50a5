/* The second test of a change, where there are several runs: it has to stand out from the way in which the
 * runs of a side differ among themselves. The first test, which sets the least noise, is in change.h, and
 * docs/comparing.md gives both in words. */
#pragma once

#include "views/diff/change.h"

/* What each run of one side gave. */
struct run_values {
    size_t count;
    const double *own;   /* a row's counts; or its metric, with NAN where a run withholds it */
    const double *whole; /* the event's totals; NULL for a metric */
};

struct run_values_pair {
    struct run_values before;
    struct run_values after;
};

/* How far a change has to stand out, in standard errors. */
struct spread_bar {
    double plain;
    double adjusted;       /* once the speed of the machine is allowed for */
    double second_opinion; /* on the count of a row that has moved against the others */
};

/* For so many runs in all, and so many changes that have passed the first test. */
struct spread_bar spread_bar_for(size_t runs, size_t candidates);

struct run_terms {
    bool is_absolute;
    bool follows_speed; /* so the rest of a run tells how fast the machine was */
    double period;      /* of one sample */
};

/* Each widens the noise of a change that has had the first test, and fills in its deviations. */
void change_judge_part_runs(struct change *change, struct run_values_pair runs, struct run_terms terms,
                            struct spread_bar bar);
void change_judge_metric_runs(struct change *change, struct run_values_pair runs, struct spread_bar bar);
