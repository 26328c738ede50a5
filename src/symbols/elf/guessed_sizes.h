/* Assembly code often states no size, and so is taken to reach the next symbol. In a stripped file that would
 * give its name to every nameless function in between. */
#pragma once

#include "symbols/elf/function_starts.h"
#include "symbols/symbol_table.h"

/* In a finished table, ends each such symbol where the unwind tables, or else its own code, show it to end.
 */
void guessed_sizes_bound(struct symbol_table *table, const struct elf_file *file,
                         const struct function_starts *starts);
