/* Names the stubs of the procedure linkage table. Linkers lay them out in different ways, but each stub jumps
 * through a slot of the global offset table, and so is named after what goes in that slot. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

/* Adds NAME@plt for each stub to a finished table, which owns those names, and finishes it again. */
void plt_add_symbols(const struct elf_file *file, struct symbol_table *table);
