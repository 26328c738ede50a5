/* Which top-down method serves a kind of core of this machine. Any thread may ask. */
#pragma once

#include "events/metrics/topdown/methods.h"
#include "host/pmus.h"

/* NULL if cohort knows none. */
const struct topdown_method *topdown_method_of(const struct pmu *core, bool is_for_sampling);

/* Says that this machine has no method, and names what comes nearest. */
MUST_CHECK struct error *topdown_refuse_machine(void);
