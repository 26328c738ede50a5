/* The CPU time that a target has used so far, by the kernel's accounting in /proc, which goes in steps of a
 * tick. */
#pragma once

#include "capture/target.h"

/* In nanoseconds. */
struct cpu_time {
    u64 user;
    u64 system;
};

struct cpu_time target_cpu_time(const struct target *target);
