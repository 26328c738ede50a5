/* A progress bar on standard error. It appears only on a terminal, and only once the work has taken half a
 * second. Zero, with a label, is ready for use. */
#pragma once

#include "base/integers.h"

struct progress {
    const char *label;
    u64 next_time; /* at which to draw */
    bool is_drawn;
};

void progress_update(struct progress *progress, u64 done, u64 total);

/* Wipes the bar. */
void progress_deinit(struct progress *progress);
