/* The metrics that cohort defines for every machine, over events that every machine spells alike. */
#pragma once

#include "events/metrics/definition.h"

/* An operand of built-in formulas alone: the nanoseconds for which the first operand was enabled. */
#define OPERAND_OWN_TIME "own_time"

/* Ends in a row with no name. */
extern const struct metric_definition builtin_metrics[];
