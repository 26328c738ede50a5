/* The time, for measuring how long something takes. */
#pragma once

#include "base/integers.h"

#include <time.h>

static inline u64 monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (u64)now.tv_sec * NS_PER_SECOND + (u64)now.tv_nsec;
}
