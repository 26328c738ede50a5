/* perf's options that cohort lacks, and what to use instead. */
#pragma once

#include "base/error.h"

/* The error for an option, spelled with its dashes, that perf's command of that name has; else NULL. */
MUST_CHECK struct error *absent_option_error(const char *command, const char *spelling);
