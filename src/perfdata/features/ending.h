/* How the run of a recording ended, as the key `ending` of cohort's own feature keeps it. Plain values, for
 * any thread. */
#pragma once

#include "perfdata/features/description.h"
#include "perfdata/recording.h"

enum ending_kind {
    ENDING_UNKNOWN, /* there was no workload, or the recorder did not say */
    ENDING_EXIT,    /* the workload exited */
    ENDING_SIGNAL,  /* a signal killed the workload */
    ENDING_STOPPED, /* the recorder was told to stop, or its time was up, while the workload ran */
    ENDING_FULL,    /* the recording reached --max-size */
};

struct ending {
    enum ending_kind kind;
    int number; /* the exit status or the signal; otherwise 0 */
};

void describe_ending(struct description *description, struct ending ending);
struct ending feature_ending(const struct recording *recording);
