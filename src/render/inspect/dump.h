/* Every record of a recording in the order of the file, field by field. */
#pragma once

#include "base/io/output.h"
#include "perfdata/recording.h"

MUST_CHECK struct error *dump_write(const struct recording *recording, struct output *output);

/* Parts of that, which dump.c uses. */
void dump_write_sample(const struct sample *sample, struct output *output);
void dump_write_values(const struct read_values *values, struct output *output);
void dump_write_bytes(const char *name, struct span bytes, struct output *output);
