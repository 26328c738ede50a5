/* The calls of each function, added up in memory that does not follow their number. Not for use by two
 * threads. */
#pragma once

#include "base/spread.h"
#include "events/metrics/together.h"
#include "replay/calls/call.h"

struct slow_call {
    u64 duration;
    u64 start;
    u32 pid;
    u32 tid;
    char *thread_name;
    struct location caller;
    u64 amounts[QUANTITY_LIMIT];

    /* Once the summary is finished. The second is NULL if the line is not known. */
    char *caller_name;
    char *caller_line;
};

struct function_calls {
    u32 function;
    u64 calls;
    u64 outcomes[CALL_OUTCOME_COUNT];
    struct spread *spreads;       /* for each quantity; a total counts recursive calls once */
    u64 probe_time;               /* that was taken out of the calls, recursive ones too */
    u64 time_of_all;              /* and what was left of them */
    u64 known_calls;              /* of which every quantity is known */
    u64 together[QUANTITY_LIMIT]; /* the totals of those */
    VECTOR(struct slow_call) slowest;
    struct binding_list bindings; /* once the summary is finished */
};

/* Zero, with the first three fields, has no calls. */
struct call_summary {
    const struct call_setup *setup;
    const struct tasks *tasks; /* as of each call */
    size_t slowest_kept;
    VECTOR(struct function_calls) functions; /* once it is finished, the largest total first */
    u64 first_time;
};

void call_summary_add(struct call_summary *summary, const struct call *call);

/* Names the callers, evaluates the metrics, and notes what the figures leave out. */
void call_summary_finish(struct call_summary *summary, const struct metric_list *metrics,
                         struct notes *notes);
void call_summary_deinit(struct call_summary *summary);

/* Whether the probes took so much of its time that what is left of it cannot be trusted. */
bool function_is_swamped(const struct function_calls *function);
