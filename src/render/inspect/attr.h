/* The fields of a perf_event_attr, in perf's words. */
#pragma once

#include "base/io/output.h"
#include "perfdata/schema.h"

/* Writes each field that is not 0 as NAME, `equals` and its value, with `separator` between the fields. */
void attr_write(struct output *output, const struct schema *schema, size_t event, const char *equals,
                const char *separator);
