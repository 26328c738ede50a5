/* The newest records of a flight recording, in time order and up to a size. Zero, with a limit and a sink, is
 * the empty window. Not for use by two threads. */
#pragma once

#include "base/io/output.h"
#include "perfdata/record.h"

struct flight_window {
    size_t limit;            /* in bytes; its memory is at most a few times that */
    struct record_sink exit; /* gets each record that leaves, oldest first */
    struct output bytes;
    size_t start; /* of the oldest record that is still in */
    bool has_overflowed;
};

/* Takes in copies of records, and makes room for each by letting the oldest go. */
struct record_sink flight_window_sink(struct flight_window *window);

/* Lets all go. */
MUST_CHECK struct error *flight_window_empty(struct flight_window *window);
void flight_window_deinit(struct flight_window *window);
