/* Metrics: formulas over events, built in or the user's own. Whether one has a value is for together.h to
 * say. */
#pragma once

#include "events/event.h"
#include "events/metrics/formula.h"

struct builtin_metric {
    const char *name;
    const char *formula;
    const char *label; /* follows the value in stat, in perf's words where perf has the metric */
    const char *description;
    bool is_share; /* from 0 to 1, and shown to people as a percentage */
    bool is_better_high;
    int decimals;
};

/* Ends in a row with no name. */
extern const struct builtin_metric builtin_metrics[];

/* Operands that need no event: the time on the wall clock, and in built-in formulas the time that the first
 * operand was enabled. Both are in nanoseconds. */
#define OPERAND_DURATION "duration_time"
#define OPERAND_OWN_TIME "own_time"

struct metric {
    char *name;
    struct formula formula;
    char *text;                           /* as --metric takes it */
    const struct builtin_metric *builtin; /* NULL for the user's own */
    bool is_requested;                    /* or else it is shown only where its events happen to be there */
};

struct metric_list {
    VECTOR_OF(struct metric);
};

/* Adds "NAME=FORMULA", or built-in metrics by a list of their names, as requested. */
MUST_CHECK struct error *metric_list_add(struct metric_list *metrics, const char *text);

/* Adds the built-in metrics that are not yet there, as not requested. */
void metric_list_add_builtins(struct metric_list *metrics);
const struct metric *metric_list_find(const struct metric_list *metrics, const char *name);
void metric_list_deinit(struct metric_list *metrics);

/* Whether an operand is one of the times above, and so needs no event. */
bool metric_operand_is_time(const struct metric *metric, size_t operand);

enum match {
    MATCH_NONE,
    MATCH_LOOSE, /* the same thing counted, but with modifiers that the operand lacks, or by the other clock
                  */
    MATCH_NAMED, /* it has the operand's very name, but modifiers that this does not show, as its group's */
    MATCH_EXACT,
};

/* How well an event serves as an operand. */
enum match metric_operand_match(const struct metric *metric, size_t operand, const struct event *event);
