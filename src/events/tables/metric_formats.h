/* A table's metrics as definitions, whichever format it has: formulas in perf's spelling, shares from 0 to 1,
 * and perf's names beside the vendor's. Their texts last as long as the reader. A metric that cannot be read
 * is left out, and added to the reader's problems. Use this from one thread. */
#pragma once

#include "events/metrics/definition.h"
#include "events/tables/reader.h"

/* Metrics of devices that are not among the PMUs are left out, unless `pmus` is NULL. */
void table_read_metrics(struct table_reader *reader, const struct pmu_list *pmus,
                        struct metric_definitions *definitions);
