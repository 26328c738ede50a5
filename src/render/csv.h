/* Fields of separated values. */
#pragma once

#include "base/io/output.h"

/* Text that is not ours. It stays on one line, is quoted if it holds the separator or a quote, and gets a
 * leading apostrophe if a spreadsheet would take it for a formula. */
void csv_text(struct output *output, const char *text, const char *separator);
