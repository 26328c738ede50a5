/* Symbols from ELF files. Their names borrow from the file, which must outlive the table. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

/* Adds the symbols of the SHT_SYMTAB or SHT_DYNSYM section, and says whether there is one. */
bool elf_symbols_add(const struct elf_file *file, u32 section_type, struct symbol_table *table);

/* The address of a symbol in SHT_SYMTAB, or 0. */
u64 elf_symbols_address_of(const struct elf_file *file, const char *name);

/* A section of symbols, ready to be read. */
struct elf_symbols {
    Elf_Data *entries;
    size_t count;
    struct span names;
};

struct elf_symbols elf_symbols_in(const struct elf_file *file, Elf_Scn *section);

/* Fills in an entry and returns its name, which is empty if there is none or the entry is damaged. */
const char *elf_symbols_at(const struct elf_symbols *symbols, size_t index, GElf_Sym *entry);
