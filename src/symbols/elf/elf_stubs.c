/* Names PLT stubs. Linkers lay them out in different ways, but each stub jumps through a slot of the global
 * offset table, and a relocation says what goes in that slot. */
#include "base/containers/sort.h"
#include "symbols/elf/elf_symbols.h"

static bool fills_a_slot(unsigned type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE ||
           type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_IRELATIVE;
}

void slot_names_read(struct slot_names *names, const struct elf_file *file, const struct symbol_table *table,
                     bool with_own)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
            continue;
        struct elf_symbols symbols = elf_symbols_in(file, elf_getscn(file->elf, header.sh_link));
        Elf_Data *data = UNLESS_EXHAUSTED(elf_getdata(section, NULL));
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
            unsigned type = (unsigned)GELF_R_TYPE(relocation.r_info);
            if (!fills_a_slot(type) &&
                !(with_own && (type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE)))
                continue;
            GElf_Sym entry;
            const char *name = elf_symbols_at(&symbols, GELF_R_SYM(relocation.r_info), &entry);
            /* A function of this binary has no symbol here: only its address, or that of its resolver. */
            const struct symbol *resolver = *name ? NULL : symbol_table_find(table, (u64)relocation.r_addend);
            if (*name || (resolver && resolver->start == (u64)relocation.r_addend))
                *map_entry(&names->by_address, 0, relocation.r_offset) = resolver ? resolver->name : name;
        }
    }
}

/* The slot of "jmp *disp32(%rip)" at the start of `code`, or 0. */
static u64 x86_slot(const u8 *code, size_t size, u64 address)
{
    enum { LENGTH = 6 };
    if (size < LENGTH || code[0] != 0xff || code[1] != 0x25)
        return 0;
    return address + LENGTH + (u64)(i64)(i32)load_u32(code + 2);
}

/* The slot of "adrp x16, page; ldr x17, [x16, offset]" at the start of `code`, or 0. */
static u64 aarch64_slot(const u8 *code, size_t size, u64 address)
{
    u32 adrp = size >= 8 ? load_u32(code) : 0, ldr = size >= 8 ? load_u32(code + 4) : 0;
    if (address % 4 || (adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    u64 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    pages = (pages ^ BIT(20)) - BIT(20);
    return (address & ~0xfffULL) + (pages << 12) + (ldr >> 10 & 0xfff) * sizeof(u64);
}

/* Stops a symbol of no stated size, such as _init, from running on over the stubs. */
static void clip_symbols_at(struct symbol_table *table, size_t sorted_count, u64 address)
{
    size_t before = count_up_to(table->items, sorted_count, start, address - 1);
    struct symbol *last = before ? &table->items[before - 1] : NULL;
    if (last && address - last->start < last->size)
        last->size = (u32)(address - last->start);
}

static void add_section(const struct elf_file *file, const char *section_name, const struct slot_names *names,
                        struct symbol_table *table, size_t sorted_count)
{
    GElf_Shdr header;
    struct span code = elf_file_section_bytes(file, section_name);
    if (!code.size || !elf_file_section_named(file, section_name, &header))
        return;
    clip_symbols_at(table, sorted_count, header.sh_addr);

    bool is_x86 = file->header.e_machine == EM_X86_64;
    for (size_t i = 0; i < code.size; i++) {
        u64 address = header.sh_addr + i;
        u64 slot = (is_x86 ? x86_slot : aarch64_slot)(code.bytes + i, code.size - i, address);
        const char *const *target = slot ? map_find(&names->by_address, 0, slot) : NULL;
        if (!target)
            continue;
        /* An x86 stub may do something before it jumps, but is aligned to its size. The short kind is the
         * jump and a two-byte nop. */
        u64 size =
            is_x86 && i % 8 == 0 && code.size - i >= 8 && load_u16(code.bytes + i + 6) == 0x9066 ? 8 : 16;
        AUTO_FREE char *name = text_format("%s@plt", *target);
        symbol_table_add(table, is_x86 ? address - i % size : address, size,
                         arena_copy(&table->names, name, strlen(name)), BINDING_GLOBAL);
    }
}

void elf_symbols_add_stubs(const struct elf_file *file, struct symbol_table *table)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    if (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64)
        return;
    SCOPED(slot_names) names = {0};
    slot_names_read(&names, file, table, false);

    size_t sorted_count = table->count;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        add_section(file, sections[i], &names, table, sorted_count);
    symbol_table_finish(table);
}
