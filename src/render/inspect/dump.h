/* Every record of a recording in the order of the file, field by field. */
#pragma once

#include "base/io/output.h"
#include "perfdata/recording.h"

MUST_CHECK struct error *dump_write(const struct recording *recording, struct output *output);
