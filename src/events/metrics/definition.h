/* A metric as cohort or a CPU's vendor defines it. A definition owns nothing: its texts belong to the table
 * that it came from. Any thread may read it. */
#pragma once

#include "base/containers/vector.h"

struct metric_definition {
    const char *name;
    /* In the tables' spelling (see formula.h), over events, #constants and the names of other definitions. */
    const char *formula;
    const char *label; /* follows the value in stat: a unit, or perf's words where perf has the metric */
    const char *description;
    bool is_share; /* the formula gives 0 to 1, which people are shown as a percentage */
    bool is_better_high;
    int decimals;

    /* What follows is for vendors' metrics, and each text may be NULL. */
    double scale;           /* multiplies the formula's value where that is no share; 0 counts as 1 */
    const char *other_name; /* perf's name for it, where the table has another */
    const char *groups;     /* the metric groups that it is in, under all their names, as "TmaL2;TopdownL2" */
    const char *threshold;  /* a formula that is not 0 where the value deserves attention */
    const char *parent;     /* the metric of which it is a part, in a top-down tree */
    const char *core_kind;  /* on a hybrid CPU, the PMU for which it holds */
    const char *origin;     /* the file that it came from, for messages */
};

struct metric_definitions {
    VECTOR_OF(struct metric_definition);
};
