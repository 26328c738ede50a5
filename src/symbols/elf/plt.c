#include "symbols/elf/plt.h"

#include "base/containers/sort.h"
#include "symbols/elf/got.h"

enum { USUAL_STUB_SIZE = 16, SHORT_STUB_SIZE = 8 };

struct stub {
    u64 slot; /* through which it jumps; 0 if there is no stub */
    u64 start;
    u64 size;
};

/* These two look for a stub's jump at one place in a section that is loaded at `base`. */

/* "jmp *disp32(%rip)" */
static struct stub x86_stub_at(struct span section, u64 base, size_t place)
{
    enum { JUMP_OPCODE = 0x25ff, JUMP_SIZE = 6, TWO_BYTE_NOP = 0x9066 };
    const u8 *code = section.bytes + place;
    size_t left = section.size - place;
    if (left < JUMP_SIZE || load_u16(code) != JUMP_OPCODE)
        return (struct stub){0};
    u64 displacement = sign_extend(load_u32(code + sizeof(u16)), 32);

    /* A stub may do something before it jumps, but is aligned to its size. */
    bool is_short =
        place % SHORT_STUB_SIZE == 0 && left >= SHORT_STUB_SIZE && load_u16(code + JUMP_SIZE) == TWO_BYTE_NOP;
    u64 size = is_short ? SHORT_STUB_SIZE : USUAL_STUB_SIZE;
    return (struct stub){
        .slot = base + place + JUMP_SIZE + displacement, .start = base + place - place % size, .size = size};
}

/* "adrp x16, page; ldr x17, [x16, offset]" */
static struct stub aarch64_stub_at(struct span section, u64 base, size_t place)
{
    enum { INSTRUCTION_SIZE = 4, PAGE_BYTES = 4096 };
    u64 address = base + place;
    if (address % INSTRUCTION_SIZE || section.size - place < 2 * INSTRUCTION_SIZE)
        return (struct stub){0};
    u32 adrp = load_u32(section.bytes + place);
    u32 ldr = load_u32(section.bytes + place + INSTRUCTION_SIZE);
    bool is_adrp_x16 = (adrp & 0x9f00001f) == 0x90000010;
    bool is_ldr_x17_from_x16 = (ldr & 0xffc003ff) == 0xf9400211;
    if (!is_adrp_x16 || !is_ldr_x17_from_x16)
        return (struct stub){0};

    u64 pages_away = sign_extend(bit_field(adrp, 5, 19) << 2 | bit_field(adrp, 29, 2), 21);
    u64 page = address - address % PAGE_BYTES + pages_away * PAGE_BYTES;
    u64 offset = bit_field(ldr, 10, 12) * sizeof(u64);
    return (struct stub){.slot = page + offset, .start = address, .size = USUAL_STUB_SIZE};
}

/* Stops a symbol of no stated size, such as _init, from running on over the stubs. */
static void clip_symbols_at(struct symbol_table *table, size_t sorted_count, u64 address)
{
    size_t before = count_up_to(table->items, sorted_count, start, address - 1);
    if (!before)
        return;
    struct symbol *last = &table->items[before - 1];
    if (address - last->start < last->size)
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
    for (size_t place = 0; place < code.size; place++) {
        struct stub stub =
            is_x86 ? x86_stub_at(code, header.sh_addr, place) : aarch64_stub_at(code, header.sh_addr, place);
        const char *target = stub.slot ? slot_names_find(names, stub.slot) : NULL;
        if (!target)
            continue;
        AUTO_FREE char *name = text_format("%s@plt", target);
        const char *kept = arena_copy(&table->names, name, strlen(name));
        symbol_table_add(table, stub.start, stub.size, kept, BINDING_GLOBAL);
    }
}

void plt_add_symbols(const struct elf_file *file, struct symbol_table *table)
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
