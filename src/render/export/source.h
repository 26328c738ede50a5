/* What an export is made from. It borrows the profile and the name. */
#pragma once

#include "profile/profile.h"
#include "profile/schedule/schedule.h"
#include "views/calls/call_spans.h"

struct export_source {
    const struct profile *profile;
    u32 event;        /* for a format that holds one */
    const char *name; /* of the recording */
    u64 first_time;   /* of its samples */
    u64 last_time;
    const struct schedule *schedule; /* with its spans, for a format that lists samples; or NULL */
    const struct call_spans *calls;  /* for such a format too, if the recording has them; or NULL */
    u64 start_date;                  /* in nanoseconds since 1970 */
};
