/* The clock that samples have unless they ask for another. No system call reads it. */
#pragma once

#include "base/integers.h"

/* Its time now, learned from a record that the kernel stamps with it; or 0. It sleeps for a moment. */
u64 kernel_clock_now(void);
