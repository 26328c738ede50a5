/* The format of /proc/kallsyms: "ADDRESS TYPE NAME", and for a module's symbols a tab and "[MODULE]". */
#pragma once

#include "base/containers/string_table.h"
#include "base/cursor.h"
#include "base/io/output.h"
#include "symbols/symbol_table.h"

/* Adds the symbols of one module, named with its brackets; or for NULL those of the kernel itself. Lines that
 * are not symbols, or whose address is hidden as 0, are left out. */
void kallsyms_parse(struct span text, const char *module, struct symbol_table *table);

/* The same from a file. With `code_only` it stops where the kernel's code ends, as the rest is slow to make.
 */
MUST_CHECK struct error *kallsyms_read(const char *path, const char *module, bool code_only,
                                       struct symbol_table *table);

/* The lines of a file that are of modules, kept apart for each. Zero has none. */
struct module_lines {
    VECTOR_OF(struct output); /* by name */
    struct string_table names;
};

MUST_CHECK struct error *module_lines_read(struct module_lines *lines, const char *path);
void module_lines_deinit(struct module_lines *lines);

/* For kallsyms_parse. */
struct span module_lines_of(const struct module_lines *lines, const char *module);
