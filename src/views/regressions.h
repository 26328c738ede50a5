/* What has clearly grown by more than a limit between two recordings. The list borrows the differences, and
 * any thread may read it. */
#pragma once

#include "views/difference.h"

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

void regression_list_init(struct regression_list *list, const struct difference_list *differences,
                          struct regression_limits limits);
void regression_list_deinit(struct regression_list *list);
