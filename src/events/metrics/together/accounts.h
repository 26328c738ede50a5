/* Part 7 of the rule: the samples account for the count. */
#pragma once

#include "events/metrics/together.h"

/* The reason why an event's samples cannot be trusted, for the caller to free; or NULL. It may be NO_ID. */
char *judge_samples(const struct evidence *evidence, u32 event);
