/* The fields brstack, brstacksym and brstackoff: a sample's branch records, as perf 6.1 prints them. */
#pragma once

#include "render/script/setup.h"

/* `fields` is a set of BIT(field) with any of the three, of which the first is written. */
void script_write_branches(const struct script_setup *setup, const struct stream_sample *sample, u64 fields);
