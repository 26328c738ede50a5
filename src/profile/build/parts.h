/* Makes the profile of a whole recording, on more than one core where that is possible. */
#pragma once

#include "perfdata/recording.h"
#include "profile/profile.h"

/* The result is the same on any number of cores. */
MUST_CHECK struct error *profile_build(const struct recording *recording, struct binary_set *binaries,
                                       const struct profile_settings *settings, struct watcher watcher,
                                       struct profile **profile);
