/* Questions that start from the source, and so go through all of a binary's DWARF. Not for use by two
 * threads.
 */
#pragma once

#include "symbols/probing/borders.h"

/* Whether the compiler has put the code of a function of that name into some caller. */
bool function_is_inlined(struct binary *binary, const char *name);

/* Adds the address at which a line begins, in each function and inlined call that has it. `file` is a path or
 * its last parts. If the line has no code, `next_line` is the next one that has; or 0. */
void find_line(struct binary *binary, const char *file, u32 line, struct address_list *addresses,
               u32 *next_line);
