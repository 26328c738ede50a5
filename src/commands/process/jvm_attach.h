/* Asks a running JVM for its perf map, through the socket by which jcmd talks to it. */
#pragma once

#include "base/error.h"

/* Returns once the map is written. A process that is no HotSpot is left alone, and is no error. */
MUST_CHECK struct error *jvm_write_perf_map(u32 pid);
