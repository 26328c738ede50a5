/* The one way in which profiles are added up, in memory that follows their variety and not their number.
 * Functions merge by name. Where two profiles name a thread, the earlier one's name holds.
 *
 * Which events may be added is for the caller to decide: merger.h does so for any recordings, and runs.h for
 * the runs of one program. Zero is empty. Not for use by two threads. */
#pragma once

#include "profile/merge/builds.h"
#include "profile/profile.h"

struct merged_sums {
    bool has_profiles;
    struct profile_settings settings; /* those of the first profile */
    struct naming naming;
    struct sums sums;
    struct builds builds;
    struct stack_index stack_index;
    struct string_table entry_keys; /* by entry */
};

void merged_sums_deinit(struct merged_sums *merged);

/* All profiles must have the same settings. `events` has the number that each of the profile's events is to
 * have, or NO_ID to leave one out. `first_time` is taken from the times of its samples. The sums then borrow
 * some of the profile's binaries, but not the profile. */
void merged_sums_add(struct merged_sums *merged, const struct profile *profile, const u32 *events,
                     u64 first_time);

/* After at least one profile, and only once. It copies the events and the summary, and takes over the setups.
 */
struct profile *merged_sums_finish(struct merged_sums *merged, const struct stream_events *events,
                                   const struct stream_summary *summary, struct setup_list setups);
