/* Makes the profile of a whole recording. */
#pragma once

#include "profile/profile.h"

/* No more can be added to it. It is the same on any number of cores. */
MUST_CHECK struct error *profile_build(struct binary_set *binaries, const struct profile_settings *settings,
                                       struct watcher watcher, struct profile **profile);
