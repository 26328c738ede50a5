/* Runs DWARF expressions of the kinds that unwind tables use. It keeps no state of its own. */
#pragma once

#include "unwind/state.h"

#include <elfutils/libdw.h>

struct expression {
    const Dwarf_Op *operations; /* NULL where there is none */
    size_t count;
};

/* False if it has an operation that is not known, or needs a register or a word of the stack that is not. */
bool expression_evaluate(struct expression expression, struct unwind_state *state, u64 cfa, u64 *value);
