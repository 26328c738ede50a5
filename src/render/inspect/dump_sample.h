/* The fields of a decoded sample, as lines of a dump. Other records have values and bytes of the same form.
 */
#pragma once

#include "base/io/output.h"
#include "perfdata/sample.h"

void dump_write_sample(const struct sample *sample, struct output *output);
void dump_write_values(const struct read_values *values, struct output *output);
void dump_write_bytes(const char *name, struct span bytes, struct output *output);
