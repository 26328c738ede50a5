/* The kernel's symbols in the text form of /proc/kallsyms: "ADDRESS TYPE NAME", then "[MODULE]" for those
 * that are not of the kernel itself. */
#pragma once

#include "base/cursor.h"
#include "symbols/symbol_table.h"

/* Reads the file for the caller to free. The kernel takes tens of milliseconds to write all of it, so with
 * `code_only` this stops where the kernel's own code ends. */
MUST_CHECK struct error *kallsyms_read(const char *path, bool code_only, char **text, size_t *size);

/* Adds the symbols of a module such as "[ext4]", or for NULL those of the kernel itself. Lines that are not
 * symbols, or whose address is hidden as 0, are left out. */
void kallsyms_parse(struct span text, const char *module, struct symbol_table *table);
