/* The time, in nanoseconds. */
#pragma once

#include "base/integers.h"

#include <time.h>

static inline u64 timespec_ns(struct timespec time)
{
    return (u64)time.tv_sec * NS_PER_SECOND + (u64)time.tv_nsec;
}

/* 0 for a clock that cannot be read. */
static inline u64 clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

/* For measuring how long something takes. */
static inline u64 monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}
