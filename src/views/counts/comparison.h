/* Several commands, each run many times, side by side: the model behind compare. Each command is held against
 * an earlier one, which is its reference. A comparison owns all that is in it, and is for one thread. */
#pragma once

#include "views/counts/count_table.h"

enum quantity_kind { QUANTITY_WALL_TIME, QUANTITY_PEAK_MEMORY, QUANTITY_EVENT, QUANTITY_METRIC };

/* As an option takes it. */
#define WALL_TIME_NAME "wall-time"

/* As JSON has them, ending in NULL. */
extern const char *const quantity_kind_names[];

/* What one run gave for one quantity. */
struct measurement {
    double value; /* not a number if it gave none */
    u64 enabled;  /* an event's times, as in struct count */
    u64 running;
};

/* What one command's runs gave for one quantity. */
struct series {
    VECTOR(struct measurement) runs;
    struct moments moments;
    bool is_estimate; /* it was multiplexed or bridged, which biases it by more than the runs' spread shows */
    char *withheld;   /* why some run had no value, or NULL */
    bool awaits_visit; /* it is withheld only until a run has been on its kind of core */
};

/* A run with no value, and no reason for that, was not on the quantity's kind of core. */
void series_add(struct series *series, struct measurement measurement, const char *withheld);

struct quantity {
    enum quantity_kind kind;
    char *name;
    char *base_name;  /* without modifiers and the kind of core */
    char *definition; /* what a name may leave open: a formula, or an event's levels and filter; or NULL */
    char *unit;       /* "ns", "bytes", a PMU's, or NULL */
    u32 group;        /* of an event; or NO_ID */
    bool is_share;
    bool can_be_negative; /* as a formula of the user's can */
    bool is_better_high;
    bool is_of_one_kind;   /* of core */
    bool counts_work;      /* so the speed of the CPU has no part in it */
    struct series *series; /* one for each command */
};

struct compared_command {
    char *text;
    size_t reference;             /* its own index, if it is held against none */
    bool is_stored;               /* its runs are those of a baseline */
    bool has_dropped_events;      /* the kernel stopped counting during some run */
    struct id_list exit_statuses; /* one for each run */
};

/* All the commands are added before any quantity. */
struct comparison {
    VECTOR(struct compared_command) commands;
    double confidence; /* such as 0.95 */
    VECTOR(struct quantity) quantities;
};

struct compared_command *comparison_add_command(struct comparison *comparison, const char *text,
                                                size_t reference);

/* It takes over the quantity's texts, and gives it empty series. */
struct quantity *comparison_add_quantity(struct comparison *comparison, struct quantity quantity);
void comparison_add_run(struct comparison *comparison, size_t command, const struct count_table *run,
                        int exit_status);
void comparison_deinit(struct comparison *comparison);

static inline size_t comparison_reference(const struct comparison *comparison, size_t command)
{
    return comparison->commands.items[command].reference;
}

static inline size_t comparison_runs(const struct comparison *comparison, size_t command)
{
    return comparison->commands.items[command].exit_statuses.count;
}

/* How far a command's mean lies from that of its reference. */
struct shift {
    bool is_known; /* both commands have the quantity, from two runs or more */
    bool is_clear; /* its interval does not hold 0 */
    struct interval difference;
    struct interval percent; /* of the reference's mean; its ends are not finite if that may be 0 */
};

struct shift comparison_shift(const struct comparison *comparison, const struct quantity *quantity,
                              size_t command);

/* As in "+5.0% (+4.1% to +5.9%)". */
ALLOCATES char *shift_text(struct shift shift);
