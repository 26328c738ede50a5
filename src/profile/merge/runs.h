/* Adds up the profiles of several runs of one program, for a comparison that also looks at each run. So,
 * unlike merger.h, it keeps the numbers of the events, and adds runs of different sampling rates. */
#pragma once

#include "profile/profile.h"

/* There is at least one. They must have the same settings, and the same events in the same groups. The result
 * borrows their binaries. */
struct profile *profile_merge_runs(const struct profile *const *runs, size_t count);
