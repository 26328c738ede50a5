/* What a formula can ask about this machine. For one thread, as it may read vendors' tables. */
#pragma once

#include "base/error.h"

/* `name` is "#NAME", "has_event(EVENT)", "source_count(EVENT)" or "strcmp_cpuid_str(ID)". */
MUST_CHECK struct error *machine_constant(const char *name, bool is_core_wide, double *value);
