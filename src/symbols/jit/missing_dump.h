/* Why JIT code has no names although its process wrote a jitdump. Its samples then fall in anonymous memory,
 * whose own problem tells only of a perf map. Call it once the records have been read. */
#pragma once

#include "symbols/binary.h"

/* For the JIT code of a process that mapped a jitdump: why that could not be read. NULL in any other case. */
const struct error *jit_dump_problem(const struct binary *binary);
