/* The reasons why the recordings cannot settle whether something has grown. The doubts own their texts, and
 * any thread may read them. */
#pragma once

#include "views/diff/difference.h"

/* Each is a clause in lower case. */
struct doubts {
    struct text_list of[SIDE_COUNT]; /* that side holds less than its whole runs */
    struct text_list of_both;        /* the runs are not alike */
};

void doubts_init(struct doubts *doubts, const struct difference_list *list);
void doubts_deinit(struct doubts *doubts);

/* All of them in one line, for the caller to free; or NULL if there are none. */
char *doubts_text(const struct doubts *doubts);

/* What is missing from the new recording can hide growth, but cannot make any. */
static inline bool doubts_could_explain_growth(const struct doubts *doubts)
{
    return doubts->of[SIDE_OLD].count || doubts->of_both.count;
}
