/* Which events can stand for the operands of a metric. Any thread may ask. */
#pragma once

#include "events/event.h"
#include "events/metrics/metrics.h"

/* Whether an operand is duration_time or own_time, and so needs no event. */
bool metric_operand_is_time(const struct metric *metric, size_t operand);

/* What the event that an operand opens is called: the operand itself, unless it has a name= term. */
ALLOCATES char *operand_event_name(const char *operand);

enum match {
    MATCH_NONE,
    /* The same thing counted, but with modifiers that the operand lacks, or by the other clock. */
    MATCH_LOOSE,
    /* It has the operand's very name, but modifiers that this does not show, such as its group's. */
    MATCH_NAMED,
    MATCH_EXACT,
};

/* How well an event serves as an operand. */
enum match metric_operand_match(const struct metric *metric, size_t operand, const struct event *event);

/* Whether an event counts one of the kernel's generic things, under whatever name. */
bool event_counts_generic(const struct event *event, enum perf_hw_id counted);
