/* What has clearly grown by more than a limit between two recordings. A gate borrows the differences, and
 * any thread may read it. */
#pragma once

#include "views/diff/doubts.h"

struct regression {
    const struct event *event;
    const char *row; /* its name under the last sort key; NULL for the event's total */
    double percent;  /* by which it grew */
    bool is_from_nothing;
};

struct regression_list {
    VECTOR_OF(struct regression);
};

/* Both are in percent. */
struct regression_limits {
    double growth;      /* that is still allowed */
    double least_share; /* of a row that is judged */
};

/* What --fail-above comes to. It has regressions, or doubts, or has passed. */
struct difference_gate {
    double limit; /* of growth */
    struct regression_list regressions;
    char *doubts; /* why it cannot judge; or NULL */
};

void difference_gate_init(struct difference_gate *gate, const struct difference_list *differences,
                          const struct doubts *doubts, struct regression_limits limits);
void difference_gate_deinit(struct difference_gate *gate);
