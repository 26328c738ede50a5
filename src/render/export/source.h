/* What an export is made from. It borrows the profile and the name. */
#pragma once

#include "profile/profile.h"

struct export_source {
    const struct profile *profile;
    u32 event;        /* for a format that holds one */
    const char *name; /* of the recording */
    u64 first_time;   /* of its samples */
    u64 last_time;
    u64 start_date; /* in nanoseconds since 1970 */
};
