/* perf's --time: "START,STOP" in seconds, "10%/2" for the second tenth, or "0%-25%"; several may follow each
 * other. */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"

struct time_range {
    u64 start;
    u64 end; /* the last time that is in the range */
};

/* A moment at which a range starts, or just after one ends. */
struct range_edge {
    u64 time;
    i64 open_ranges; /* from then on */
};

struct time_ranges {
    VECTOR_OF(struct time_range);
    VECTOR(struct range_edge) edges; /* in order */
};

void time_ranges_deinit(struct time_ranges *ranges);

/* `whole` is from the first sample to the last. */
MUST_CHECK struct error *time_ranges_parse(struct time_ranges *ranges, const char *text,
                                           struct time_range whole);

/* With no ranges, any time is held. */
bool time_ranges_hold(const struct time_ranges *ranges, u64 time);

/* How much of the time from `start` up to `end` lies in the ranges; with none, all of it does. */
u64 time_ranges_overlap(const struct time_ranges *ranges, u64 start, u64 end);

/* The steps in which time is told apart, in nanoseconds. */
struct time_steps {
    u64 start;
    u64 length;
};

/* The moments at which a view tells time apart, so that a wait must be cut there. Zero has none. */
struct time_edges {
    const struct time_ranges *ranges; /* borrowed, or NULL */
    struct time_steps steps;
};

/* UINT64_MAX if there is none. */
u64 time_edge_after(const struct time_edges *edges, u64 time);
