/* Several commands, each run many times, side by side: the model behind compare. The first command is the one
 * that the others are held against. */
#pragma once

#include "views/count_table.h"

enum quantity_kind { QUANTITY_WALL_TIME, QUANTITY_PEAK_MEMORY, QUANTITY_EVENT, QUANTITY_METRIC };

/* What one command's runs gave for one quantity. */
struct series {
    struct moments moments;
    bool is_estimate;  /* it was rotated or bridged, which biases it by more than the runs' spread shows */
    char *withheld;    /* why some run had no value, or NULL */
    bool awaits_visit; /* it is withheld only until a run has been on its kind of core */
};

struct quantity {
    enum quantity_kind kind;
    char *name;
    const char *unit; /* "ns", "bytes", a PMU's, or NULL */
    bool is_share;
    bool can_be_negative;  /* as a formula of the user's can */
    struct series *series; /* one for each command */
};

struct comparison {
    char *const *commands; /* borrowed */
    size_t command_count;
    double confidence; /* such as 0.95 */
    VECTOR(struct quantity) quantities;
};

void comparison_add_run(struct comparison *comparison, size_t command, const struct count_table *run);
void comparison_deinit(struct comparison *comparison);

/* How far a command's mean lies from that of the first. */
struct shift {
    bool is_known; /* both commands have the quantity, from two runs or more */
    bool is_clear; /* its interval does not hold 0 */
    struct interval difference;
    struct interval percent; /* of the first command's mean; its ends are not finite if that may be 0 */
};

struct shift comparison_shift(const struct comparison *comparison, const struct quantity *quantity,
                              size_t command);
