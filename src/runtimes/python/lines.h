/* The table of locations that a code object has from CPython 3.11 on. */
#pragma once

#include "base/cursor.h"

/* The line of the code unit with that index; or 0 if it has none, or the table is damaged. */
u32 python_line_of_unit(struct span table, u32 first_line, u64 unit);
