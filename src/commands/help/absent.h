/* The commands of perf, and the options before them, that cohort does not have. */
#pragma once

#include "base/error.h"

/* An error that says what to use instead; or NULL if the word is none of those. */
MUST_CHECK struct error *refuse_perf_word(const char *word);
