/* A table's metrics as definitions, whichever format it has: formulas in perf's spelling, shares from 0 to 1,
 * and perf's names beside the vendor's. Their texts last as long as the reader. A metric that cannot be read
 * is left out, and added to the reader's problems. Use this from one thread. */
#pragma once

#include "events/metrics/definition.h"
#include "events/tables/reader.h"

/* What formulas may ask about. The answers are written into them as numbers. */
struct metric_target {
    const struct pmu_list *pmus;
    struct cpu_identity cpu;
    bool takes_any_device; /* also keep the metrics of devices that are not among the PMUs */
};

void table_read_metrics(struct table_reader *reader, const struct metric_target *target,
                        struct metric_definitions *definitions);
