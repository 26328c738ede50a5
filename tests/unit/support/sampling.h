/* Simulated sampling, whose truth is known. */
#pragma once

#include "events/metrics/together.h"

/* Samples so many events, each with a chance of one in `period`. With `varies`, half have four times that
 * period. */
struct sampled sample_events(u64 *seed, u64 events, u64 period, bool varies);
