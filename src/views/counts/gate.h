/* The verdict of compare --fail-above: whether a command is clearly worse than its reference by more than a
 * limit. A verdict owns its texts, and any thread may read it. */
#pragma once

#include "views/counts/comparison.h"

struct gate {
    double limit;                    /* in percent; negative if there is no gate */
    struct text_list names;          /* of the quantities that are judged */
    struct text_list better_if_high; /* the names of those whose fall is the regression, besides known ones */
    u64 memory_floor;                /* the bytes of our own process, which a command starts with */
    bool is_across_cpus;             /* the references ran on another model or number of CPUs */
};

void gate_deinit(struct gate *gate);

static inline bool gate_is_set(const struct gate *gate)
{
    return gate->limit >= 0;
}

/* Fails if one of its names is that of no quantity. The comparison must have a run. */
MUST_CHECK struct error *gate_check_names(const struct gate *gate, const struct comparison *comparison);

/* Each text is a clause that names a command and a quantity. */
struct gate_verdict {
    double limit;
    struct text_list judged;      /* the names of the quantities */
    struct text_list regressions; /* the whole interval is past the limit */
    struct text_list undecided;   /* the interval holds the limit */
    struct text_list obstacles;   /* why something could not be judged at all */
};

void gate_verdict_init(struct gate_verdict *verdict, const struct gate *gate,
                       const struct comparison *comparison);
void gate_verdict_deinit(struct gate_verdict *verdict);

enum gate_outcome { GATE_PASSED, GATE_FAILED, GATE_CANNOT_JUDGE };

enum gate_outcome gate_verdict_outcome(const struct gate_verdict *verdict);
