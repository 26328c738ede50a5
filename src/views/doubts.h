/* The reasons why two recordings cannot settle whether something has grown. The doubts own their texts, and
 * any thread may read them. */
#pragma once

#include "perfdata/features/ending.h"
#include "views/difference.h"

/* What a recording says of its run, beyond what its profile holds. */
struct recorded_run {
    const char *name;
    struct ending ending;
    u64 sampled_time; /* from the first sample to the last */
    bool is_cut_short;
    bool promises_totals; /* it is a pipe of cohort's, which has no size but ends with the events' totals */
};

/* Each is a clause in lower case. */
struct doubts {
    struct text_list of[SIDE_COUNT]; /* that side holds less than its whole run */
    struct text_list of_both;        /* the two are not alike */
};

void doubts_init(struct doubts *doubts, const struct difference_list *list,
                 const struct recorded_run runs[SIDE_COUNT]);
void doubts_deinit(struct doubts *doubts);

/* All of them in one line, for the caller to free; or NULL if there are none. */
char *doubts_text(const struct doubts *doubts);

/* What is missing from the new recording can hide growth, but cannot make any. */
static inline bool doubts_could_explain_growth(const struct doubts *doubts)
{
    return doubts->of[SIDE_OLD].count || doubts->of_both.count;
}
