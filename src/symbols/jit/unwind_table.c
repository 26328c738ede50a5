#include "symbols/jit/unwind_table.h"

#include <elf.h>

#define SECTION_NAMES "\0.eh_frame"

enum { NO_SECTION, NAMES_SECTION, TABLE_SECTION, SECTION_COUNT };

struct image_head {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    char names[16];
};

void jit_write_unwind_table(const struct jit_part *part, u16 machine, struct output *image)
{
    struct image_head head = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = machine,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct image_head, sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = SECTION_COUNT,
                   .e_shstrndx = NAMES_SECTION},
        .names = SECTION_NAMES};
    head.sections[NAMES_SECTION] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                                .sh_offset = offsetof(struct image_head, names),
                                                .sh_size = sizeof SECTION_NAMES};
    /* Its addresses are relative, for a table that follows the code. */
    head.sections[TABLE_SECTION] = (Elf64_Shdr){.sh_name = 1,
                                                .sh_type = SHT_PROGBITS,
                                                .sh_flags = SHF_ALLOC,
                                                .sh_addr = round_up(part->size, sizeof(u64)),
                                                .sh_offset = sizeof head,
                                                .sh_size = part->eh_frame.size};
    output_bytes(image, &head, sizeof head);
    output_bytes(image, part->eh_frame.bytes, part->eh_frame.size);
}
