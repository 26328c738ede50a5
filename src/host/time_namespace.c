#include "host/time_namespace.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_monotonic(clockid_t clock)
{
    return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW;
}

/* The file has two lines, such as "monotonic 100 0" and "boottime 0 0", in seconds and nanoseconds. */
u64 time_namespace_lead(const char *process, clockid_t clock)
{
    if (!is_monotonic(clock) && clock != CLOCK_BOOTTIME)
        return 0;
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/timens_offsets", process);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    char offsets[256] = {0};
    ssize_t size = read(fd, offsets, sizeof offsets - 1);
    close(fd);
    const char *name = is_monotonic(clock) ? "monotonic" : "boottime";
    const char *line = size > 0 ? strstr(offsets, name) : NULL;
    if (!line)
        return 0;
    char *after_seconds;
    u64 seconds = (u64)strtoll(line + strlen(name), &after_seconds, 10);
    return seconds * NS_PER_SECOND + strtoull(after_seconds, NULL, 10);
}

static u64 own_monotonic_lead;
static u64 own_boottime_lead;

static void find_own_leads(void)
{
    own_monotonic_lead = time_namespace_lead("self", CLOCK_MONOTONIC);
    own_boottime_lead = time_namespace_lead("self", CLOCK_BOOTTIME);
}

u64 sample_clock_ns(clockid_t clock)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_own_leads);
    if (is_monotonic(clock))
        return clock_ns(clock) - own_monotonic_lead;
    return clock_ns(clock) - (clock == CLOCK_BOOTTIME ? own_boottime_lead : 0);
}
