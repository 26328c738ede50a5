/* Makes the profile of a whole recording, on every core where that is possible. */
#pragma once

#include "perfdata/recording.h"
#include "profile/profile.h"

/* Whatever is shown of the result is the same on any number of cores. */
MUST_CHECK struct error *profile_build(const struct recording *recording, struct binary_set *binaries,
                                       const struct profile_settings *settings, struct watcher watcher,
                                       struct profile **profile);
