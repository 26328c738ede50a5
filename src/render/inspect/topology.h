/* Where the CPUs and the memory of a recording's machine lie: the part of its header that -I adds. */
#pragma once

#include "base/io/output.h"
#include "perfdata/recording.h"

/* As lines that start with #. */
void header_write_topology(const struct recording *recording, struct output *output);
