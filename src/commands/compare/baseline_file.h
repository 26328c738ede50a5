/* A baseline as a file of JSON, which docs/formats.md describes. For one thread. */
#pragma once

#include "base/io/output.h"
#include "commands/compare/baseline.h"

/* Of the comparison's commands, those that were run. It fails on what would be too large to read back. */
MUST_CHECK struct error *baseline_write(const struct comparison *comparison,
                                        const struct circumstances *circumstances, struct output *output);

/* The baseline is to be released after an error too. */
MUST_CHECK struct error *baseline_read(const char *path, struct baseline *baseline);
