/* The calls of a recording that has them, for an export that draws each. Zero has none. Once it is made, any
 * thread may read it. */
#pragma once

#include "replay/calls/stored.h"

struct call_span {
    u64 start;
    u64 end;
    u32 function;
    enum call_outcome outcome;
    u32 next; /* one of the same thread that ended at the same time, as tail calls do; or NO_ID */
};

struct call_spans {
    struct call_setup setup;
    VECTOR(struct call_span) spans;
    VECTOR(u64) counts;        /* of each span's events in turn */
    struct id_map last_at_end; /* by tid and time */
};

MUST_CHECK struct error *call_spans_read(struct call_spans *calls, const struct recording *recording,
                                         struct binary_set *binaries);
void call_spans_deinit(struct call_spans *calls);
