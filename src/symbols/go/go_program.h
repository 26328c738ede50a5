/* Finds Go's table in a program or a library, however that was linked. */
#pragma once

#include "symbols/go/go_table.h"

/* The table is left empty if the file has no Go in it. */
void go_program_find_table(const struct elf_file *file, struct go_table *table);
