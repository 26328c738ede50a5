/* A marker stands in for the code of a sample that a stage has made up. Such a sample has CPU_MODE_MARKER,
 * which the kernel never uses, and the marker's number for its address. */
#pragma once

#include "tasks/location.h"

enum { CPU_MODE_MARKER = PERF_RECORD_MISC_CPUMODE_MASK };

enum marker_id { MARKER_OFF_CPU, MARKER_COUNT };

struct marker {
    const char *name;        /* in place of a function's */
    const char *explanation; /* a note for every profile that shows it */
};

/* The marker at a location, or NULL if that is code. */
const struct marker *marker_at(struct location location);
