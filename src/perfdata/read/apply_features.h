/* The last step of recording_open: names and groups the events, and reads the origin and the build ids. For
 * the opening thread. */
#pragma once

#include "perfdata/read/scan.h"

MUST_CHECK struct error *recording_apply_features(struct recording *recording,
                                                  const struct postponed_records *postponed,
                                                  struct notes *notes);
