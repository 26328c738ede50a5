/* What the loader puts in each slot of a file's global offset table, by the file's relocations. The names
 * borrow from the file and its symbols. Zero knows none. Not for use by two threads. */
#pragma once

#include "base/containers/map.h"
#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

struct slot_names {
    MAP(const char *) by_address;
};

/* The table must be finished. `with_own` also takes the many pointers into the binary itself. */
void slot_names_read(struct slot_names *names, const struct elf_file *file, const struct symbol_table *table,
                     bool with_own);

/* The name of what the slot at an address points to, or NULL. */
const char *slot_names_find(const struct slot_names *names, u64 address);
void slot_names_deinit(struct slot_names *names);
