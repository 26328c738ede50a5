/* The text of a formula. From the loosest binding to the tightest:
 *
 *     A if CONDITION else B      |      ^      &      <  >  <=  >=      +  -      *  /
 *     -A   (A)   min(A, B)   max(A, B)   d_ratio(A, B)   a number   a #constant   an event   a metric
 *
 * has_event(NAME), source_count(NAME) and strcmp_cpuid_str(ID) are constants of the machine too.
 *
 * There are two spellings of names. Users write an event as they would after -e, so - and / need spaces round
 * them. Vendors' tables write @ for a slash and a backslash before other signs, as in
 * cpu@topdown\-retiring@, and their duration_time is in seconds. Any thread may parse. */
#pragma once

#include "events/metrics/definition.h"
#include "events/metrics/formula.h"

enum { FORMULA_NESTING_LIMIT = 256 };

/* An operand that needs no event: the time on the wall clock, in nanoseconds. */
#define OPERAND_DURATION "duration_time"

/* What gives names their meaning. Without `find_metric` every name is an operand, and without `find_constant`
 * every constant is 1. */
struct formula_scope {
    /* The metric that a name stands for in the formula of `within`; NULL if it is an event's. */
    struct error *(*find_metric)(void *context, const struct metric_definition *within, const char *name,
                                 const struct metric_definition **found);
    /* `name` is as written, such as "#smt_on" or "has_event(slots)", but for the tables' escapes. */
    struct error *(*find_constant)(void *context, const char *name, double *value);
    void *context;
};

/* The definition's formula, times its scale, with those of the metrics that it names worked in. One that has
 * an origin is in the tables' spelling. */
MUST_CHECK struct error *formula_parse(struct formula *formula, const struct metric_definition *definition,
                                       const struct formula_scope *scope);
