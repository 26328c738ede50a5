/* The notes that say why some samples have no function name, line or inlined calls. It loads the binaries
 * that have samples, and keeps nothing. */
#pragma once

#include "symbols/binary.h"

/* Notes which binaries have no symbols, why, and what share of the samples they hold. `samples` has a number
 * for each binary. The first stands for UNKNOWN_BINARY, and one with no samples may be NULL. */
void binaries_explain(struct binary *const *binaries, const u64 *samples, size_t count, struct notes *notes);

/* Notes a binary that has only the symbols that it exports, if `percent` of the samples, in its other
 * functions, are enough to matter. */
void binary_explain_stripped(const struct binary *binary, double percent, struct notes *notes);
