/* perf's --time: "START,STOP" in seconds, "10%/2" for the second tenth, or "0%-25%"; several may follow each
 * other. */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"

struct time_range {
    u64 start;
    u64 end; /* the last time that is in the range */
};

struct time_ranges {
    VECTOR_OF(struct time_range);
};

/* `whole` is from the first sample to the last. */
MUST_CHECK struct error *time_ranges_parse(struct time_ranges *ranges, const char *text,
                                           struct time_range whole);
