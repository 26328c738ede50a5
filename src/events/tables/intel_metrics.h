/* Intel's own form of metrics, with aliases, constants and percentages, put into perf's. This is the part of
 * metric_formats.h that reads that form. */
#pragma once

#include "events/metrics/definition.h"
#include "events/tables/reader.h"

/* The list must be empty. */
void intel_read_metrics(struct table_reader *reader, struct metric_definitions *definitions);
