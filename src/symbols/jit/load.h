/* Gives a binary of JIT code its names: from the history that the recording encloses, or else from a map or a
 * dump that can be that of its process. */
#pragma once

#include "symbols/binary.h"

MUST_CHECK struct error *jit_load(struct binary *binary);

/* Notes what is doubtful about the names of a binary that is loaded, and says whether anything was. */
bool jit_explain(const struct binary *binary, struct notes *notes);
