#include "symbols/elf/got.h"

#include "symbols/elf/elf_symbols.h"

static bool fills_a_slot(unsigned type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE ||
           type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_IRELATIVE;
}

static bool points_into_own_binary(unsigned type)
{
    return type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE;
}

static const char *name_of_target(const GElf_Rela *relocation, const struct elf_symbols *imports,
                                  const struct symbol_table *table)
{
    GElf_Sym entry;
    const char *name = elf_symbols_at(imports, GELF_R_SYM(relocation->r_info), &entry);
    if (*name)
        return name;
    /* A function of this binary has no symbol here: only its address, or that of its resolver. */
    u64 address = (u64)relocation->r_addend;
    const struct symbol *own = symbol_table_find(table, address);
    return own && own->start == address ? own->name : NULL;
}

void slot_names_read(struct slot_names *names, const struct elf_file *file, const struct symbol_table *table,
                     bool with_own)
{
    FOR_EACH_SECTION (section, file) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
            continue;
        struct elf_symbols imports = elf_symbols_in(file, elf_getscn(file->elf, header.sh_link));
        Elf_Data *data = UNLESS_EXHAUSTED(elf_getdata(section, NULL));
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            unsigned type = (unsigned)GELF_R_TYPE(relocation.r_info);
            bool is_wanted = fills_a_slot(type) || (with_own && points_into_own_binary(type));
            const char *name = is_wanted ? name_of_target(&relocation, &imports, table) : NULL;
            if (name)
                *map_entry(&names->by_address, 0, relocation.r_offset) = name;
        }
    }
}

const char *slot_names_find(const struct slot_names *names, u64 address)
{
    const char *const *name = map_find(&names->by_address, 0, address);
    return name ? *name : NULL;
}

void slot_names_deinit(struct slot_names *names)
{
    map_deinit(&names->by_address);
}
