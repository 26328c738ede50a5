/* For programs that run in the x86 guest and change the rates of its events as they go. */
#pragma once

#include "../workloads/work.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* `fd` is of /proc/pmu-rate, and `rates` are as in "c0=500,19c=100". */
static inline void set_rates(int fd, const char *rates)
{
    for (const char *next = rates; *next; next += strspn(next, ",")) {
        int event_length = (int)strcspn(next, "=");
        char *end;
        long rate = strtol(next + event_length + 1, &end, 10);
        if (dprintf(fd, "%.*s %ld\n", event_length, next, rate) < 0)
            exit(1);
        next = end;
    }
}

static inline long microseconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}
