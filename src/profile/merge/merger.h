/* Adds up the profiles of any recordings, one at a time. setups.h says what becomes of their events, and
 * merged_sums.h of their samples. Not for use by two threads. */
#pragma once

#include "profile/profile.h"

/* It borrows the metrics that will be shown, which decide which recordings are fit for ratios; or NULL. */
struct merger *merger_create(const struct metric_list *metrics);
void merger_destroy(struct merger *merger);
DEFINE_AUTO(merger)

struct merged_part {
    const struct profile *profile; /* with the same settings as all the others */
    u64 recordings;                /* that it is the sum of */
    const char *cpu_model;         /* or "" */
    u64 first_time;                /* is taken from the times of its samples, so that all start at 0 */
};

/* The profile is not needed afterwards. Returns whether the result will borrow any of its binaries. */
bool merger_add(struct merger *merger, struct merged_part part);

/* Whether that goes for this binary of the part that was added last. */
bool merger_borrows(const struct merger *merger, const struct binary *binary);

/* After at least one part, and only once. It notes what a reader should know of the mix. */
struct profile *merger_finish(struct merger *merger, struct notes *notes);
