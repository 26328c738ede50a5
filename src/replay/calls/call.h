/* One call of a function, and what all the calls of a measurement have in common. */
#pragma once

#include "events/event.h"
#include "tasks/location.h"

enum { CALL_EVENT_LIMIT = 32 };

/* What is measured of a call: its duration in nanoseconds, and then each event. */
enum { QUANTITY_TIME, FIRST_EVENT_QUANTITY, QUANTITY_LIMIT = FIRST_EVENT_QUANTITY + CALL_EVENT_LIMIT };

#define UNKNOWN_AMOUNT UINT64_MAX

/* Recordings hold these numbers. */
enum call_outcome {
    CALL_RETURNED,
    CALL_JUMPED_AWAY,    /* it ended in a tail call that could not be followed, and is measured up to there */
    CALL_NEVER_RETURNED, /* an exception, a longjmp, an exec or the end of its thread took it */
    CALL_STILL_RUNNING,  /* when the measuring ended */
    CALL_END_LOST,       /* records were lost while it ran */
    CALL_END_UNSEEN,     /* there was no breakpoint left for the place that it returns to */
    CALL_OUTCOME_COUNT
};

/* As in "never-returned". */
const char *call_outcome_name(enum call_outcome outcome);

struct call {
    u32 function; /* among those of the setup */
    enum call_outcome outcome;
    u32 pid;
    u32 tid;
    u32 cpu;
    u64 end;   /* when it ended, or was given up */
    u64 entry; /* these two are addresses in its process */
    u64 return_address;

    /* The rest is for a call that is measured. */
    u64 probe_time; /* that has been taken out of its duration */
    u64 amounts[QUANTITY_LIMIT];
    u64 own_amounts[QUANTITY_LIMIT]; /* less what is in calls of the same function within it */
};

static inline bool call_is_measured(const struct call *call)
{
    return call->outcome == CALL_RETURNED || call->outcome == CALL_JUMPED_AWAY;
}

static inline u64 call_start(const struct call *call)
{
    return call->end - MIN(call->end, call->amounts[QUANTITY_TIME] + call->probe_time);
}

/* The call is valid only meanwhile, and the tasks are as they were at its end. */
struct call_listener {
    void *context;
    void (*take)(void *context, const struct call *call);
};

struct called_function {
    char *name;
    char *binary_name;
};

/* It owns all that is in it. Functions are added as their libraries are loaded. */
struct call_setup {
    VECTOR(struct called_function) functions;
    struct event_list events;
    char *means;    /* "uprobes" or "breakpoints" */
    u64 least_cost; /* in nanoseconds, of the quickest and of the slowest kind of probe that is used */
    u64 most_cost;
    u64 lost_records; /* known at the end */
};

static inline size_t call_quantity_count(const struct call_setup *setup)
{
    return FIRST_EVENT_QUANTITY + setup->events.events.count;
}

void call_setup_deinit(struct call_setup *setup);
