#include "symbols/elf/elf_symbols.h"

static bool ends_in_nul(const Elf_Data *data)
{
    const char *bytes = data->d_buf;
    return bytes && data->d_size && bytes[data->d_size - 1] == '\0';
}

struct elf_symbols elf_symbols_in(const struct elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return (struct elf_symbols){0};
    Elf_Data *entries = UNLESS_EXHAUSTED(elf_getdata(section, NULL));
    const Elf_Data *names = UNLESS_EXHAUSTED(elf_getdata(elf_getscn(file->elf, header.sh_link), NULL));
    if (!entries || !names || !ends_in_nul(names))
        return (struct elf_symbols){0};
    size_t count = entries->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
    return (struct elf_symbols){entries, MIN(count, INT32_MAX), {names->d_buf, names->d_size}};
}

/* The name itself is not read here: most never are, and their pages stay on disk. */
const char *elf_symbols_at(const struct elf_symbols *symbols, size_t index, GElf_Sym *entry)
{
    if (index >= symbols->count || !gelf_getsym(symbols->entries, (int)index, entry) ||
        entry->st_name >= symbols->names.size) {
        *entry = (GElf_Sym){0};
        return "";
    }
    return (const char *)symbols->names.bytes + entry->st_name;
}

/* Assembly code has labels with no type or size. They name what follows, up to the end of their section. */
static bool is_code_label(const struct elf_file *file, const GElf_Sym *entry, const char *name)
{
    bool is_arm_marker = name[0] == '$';
    if (is_arm_marker || GELF_ST_VISIBILITY(entry->st_other) == STV_HIDDEN)
        return false;
    GElf_Shdr section;
    if (!gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section))
        return false;
    return (section.sh_flags & SHF_EXECINSTR) && entry->st_value - section.sh_addr < section.sh_size;
}

static enum symbol_binding binding_of(const GElf_Sym *entry)
{
    if (GELF_ST_BIND(entry->st_info) == STB_WEAK)
        return BINDING_WEAK;
    return GELF_ST_BIND(entry->st_info) == STB_GLOBAL ? BINDING_GLOBAL : BINDING_LOCAL;
}

bool elf_symbols_add(const struct elf_file *file, u32 section_type, struct symbol_table *table)
{
    GElf_Shdr header;
    struct elf_symbols symbols = elf_symbols_in(file, elf_file_section_of_type(file, section_type, &header));
    vector_reserve(table, table->count + symbols.count);

    for (size_t i = 0; i < symbols.count; i++) {
        GElf_Sym entry;
        const char *name = elf_symbols_at(&symbols, i, &entry);
        if (!entry.st_name || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS)
            continue;
        unsigned type = GELF_ST_TYPE(entry.st_info);
        bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
        if (is_function && file->header.e_machine == EM_ARM)
            entry.st_value &= ~(u64)1; /* the bit that marks Thumb code */
        bool is_label = type == STT_NOTYPE && is_code_label(file, &entry, name);
        if (!is_function && !is_label && type != STT_OBJECT)
            continue;
        symbol_table_add(table, entry.st_value, entry.st_size, name, binding_of(&entry));
        vector_last(table)->is_dynamic = section_type == SHT_DYNSYM;
    }
    return symbols.count > 0;
}

u64 elf_symbols_address_of(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    struct elf_symbols symbols = elf_symbols_in(file, elf_file_section_of_type(file, SHT_SYMTAB, &header));
    GElf_Sym entry;
    for (size_t i = 0; i < symbols.count; i++)
        if (text_equal(elf_symbols_at(&symbols, i, &entry), name))
            return entry.st_value;
    return 0;
}
