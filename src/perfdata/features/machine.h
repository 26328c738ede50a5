/* What a recording says of its machine's PMUs and clock. Texts borrow from the recording, and a feature that
 * is damaged is read as far as it goes. */
#pragma once

#include "perfdata/recording.h"

/* One file of a PMU's caps folder in sysfs. */
struct capability {
    const char *pmu;
    const char *name;
    const char *value;
};

/* Those of one PMU are together. */
struct capability_list {
    VECTOR_OF(struct capability);
};

static inline void capability_list_deinit(struct capability_list *list)
{
    vector_deinit(list);
}

void feature_capabilities(const struct recording *recording, struct capability_list *list);

/* The entries of its LBR, or of the smallest among several kinds of core; 0 if it does not say. */
u32 feature_lbr_depth(const struct recording *recording);

/* One moment by two clocks, in nanoseconds. */
struct clock_reference {
    i32 clock; /* that of the samples */
    u64 time;
    u64 date; /* since 1970 */
};

/* Says whether the recording has one. */
bool feature_clock_reference(const struct recording *recording, struct clock_reference *reference);
