#include "symbols/jit/image.h"

#include "base/io/draft.h"
#include "symbols/jit/dwarf_lines.h"

#include <errno.h>
#include <libelf.h>
#include <sys/stat.h>
#include <xxhash.h>

/* The code comes first after the headers, so its address is known before the rest is laid out. */
enum { CODE_OFFSET = 256, ALIGNMENT = sizeof(u64) };

/* In the order of the file. Those that are empty are left out. */
enum section_kind {
    CODE,
    UNWIND_TABLE,
    UNWIND_INDEX,
    BUILD_ID,
    SYMBOLS,
    NAMES,
    ABBREVIATIONS,
    INFO,
    RANGES,
    LINES,
    SECTION_KINDS,
};

static const struct section_form {
    const char *name;
    u32 type;
    u32 flags;
    u32 alignment;
} section_forms[SECTION_KINDS] = {
    [CODE] = {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, ALIGNMENT},
    /* A compiler writes these two for the places that they get here: each right after the one before. */
    [UNWIND_TABLE] = {".eh_frame", SHT_PROGBITS, SHF_ALLOC, ALIGNMENT},
    [UNWIND_INDEX] = {".eh_frame_hdr", SHT_PROGBITS, SHF_ALLOC, 1},
    [BUILD_ID] = {".note.gnu.build-id", SHT_NOTE, SHF_ALLOC, sizeof(u32)},
    [SYMBOLS] = {".symtab", SHT_SYMTAB, 0, ALIGNMENT},
    [NAMES] = {".strtab", SHT_STRTAB, 0, 1},
    [ABBREVIATIONS] = {".debug_abbrev", SHT_PROGBITS, 0, 1},
    [INFO] = {".debug_info", SHT_PROGBITS, 0, 1},
    [RANGES] = {".debug_aranges", SHT_PROGBITS, 0, 1},
    [LINES] = {".debug_line", SHT_PROGBITS, 0, 1},
};

struct section {
    struct span bytes;
    u32 name;  /* its place in NAMES, which serves both sections and the symbol */
    u32 index; /* in the file */
    u64 offset;
};

struct build_id_note {
    Elf64_Nhdr header;
    char owner[sizeof ELF_NOTE_GNU];
    XXH128_hash_t hash;
};

struct contents {
    u16 machine;
    struct section sections[SECTION_KINDS];
    u64 end; /* of the last section */
    struct build_id_note note;
    Elf64_Sym symbols[2]; /* the first is always null */
    struct output names;
    struct jit_dwarf dwarf;
};

static void contents_deinit(struct contents *contents)
{
    output_deinit(&contents->names);
    jit_dwarf_deinit(&contents->dwarf);
}

static struct span span_of_output(const struct output *output)
{
    return (struct span){(const u8 *)output->bytes, output->size};
}

static u32 add_name(struct output *names, const char *name)
{
    u32 place = (u32)names->size;
    output_bytes(names, name, strlen(name) + 1);
    return place;
}

static void add_symbol_and_names(struct contents *contents, const char *function)
{
    enum { CODE_INDEX = 1 };
    struct section *sections = contents->sections;
    add_name(&contents->names, "");
    for (size_t kind = 0; kind < SECTION_KINDS; kind++)
        sections[kind].name = add_name(&contents->names, section_forms[kind].name);
    contents->symbols[1] = (Elf64_Sym){.st_name = add_name(&contents->names, function),
                                       .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                       .st_shndx = CODE_INDEX,
                                       .st_value = CODE_OFFSET,
                                       .st_size = sections[CODE].bytes.size};
    sections[SYMBOLS].bytes = (struct span){(const u8 *)contents->symbols, sizeof contents->symbols};
    sections[NAMES].bytes = span_of_output(&contents->names);
}

/* Comes last, as it is a hash of all the rest. */
static void add_build_id(struct contents *contents)
{
    SCOPED(output) all = {0};
    for (size_t kind = 0; kind < SECTION_KINDS; kind++)
        output_bytes(&all, contents->sections[kind].bytes.bytes, contents->sections[kind].bytes.size);
    contents->note = (struct build_id_note){.header = {.n_namesz = sizeof ELF_NOTE_GNU,
                                                       .n_descsz = sizeof(XXH128_hash_t),
                                                       .n_type = NT_GNU_BUILD_ID},
                                            .owner = ELF_NOTE_GNU,
                                            .hash = XXH3_128bits(all.bytes, all.size)};
    contents->sections[BUILD_ID].bytes = (struct span){(const u8 *)&contents->note, sizeof contents->note};
}

static void gather(struct contents *contents, const struct jit_code *code, u64 offset)
{
    const struct jit_part *part = jit_part_at(code, offset);
    struct section *sections = contents->sections;
    contents->machine = code->dump_header.machine;
    sections[CODE].bytes = part->code;
    if (part->eh_frame.size) {
        sections[UNWIND_TABLE].bytes = part->eh_frame;
        sections[UNWIND_INDEX].bytes = part->eh_frame_hdr;
    }
    add_symbol_and_names(contents, jit_function_at(code, offset)->symbol.name);
    jit_dwarf_write(&contents->dwarf, code, offset, CODE_OFFSET);
    sections[ABBREVIATIONS].bytes = span_of_output(&contents->dwarf.abbreviations);
    sections[INFO].bytes = span_of_output(&contents->dwarf.info);
    sections[RANGES].bytes = span_of_output(&contents->dwarf.ranges);
    sections[LINES].bytes = span_of_output(&contents->dwarf.lines);
    add_build_id(contents);
}

static void lay_out(struct contents *contents)
{
    u32 count = 0;
    contents->end = CODE_OFFSET;
    for (size_t kind = 0; kind < SECTION_KINDS; kind++) {
        struct section *section = &contents->sections[kind];
        if (!section->bytes.size)
            continue;
        section->index = ++count;
        section->offset = round_up(contents->end, section_forms[kind].alignment);
        contents->end = section->offset + section->bytes.size;
    }
}

static u64 end_of(const struct section *section)
{
    return section->offset + section->bytes.size;
}

/* This and the next three say whether libelf could do it. */
static bool put_header(Elf *elf, const struct contents *contents)
{
    Elf64_Ehdr *header = elf64_newehdr(elf);
    if (!header)
        return false;
    header->e_ident[EI_DATA] = ELFDATA2LSB;
    header->e_type = ET_DYN;
    header->e_machine = contents->machine;
    header->e_version = EV_CURRENT;
    header->e_entry = CODE_OFFSET;
    header->e_phoff = sizeof *header;
    header->e_shoff = round_up(contents->end, ALIGNMENT);
    header->e_shstrndx = (u16)contents->sections[NAMES].index;
    return true;
}

static Elf64_Phdr segment_of(u32 type, u32 flags, u64 start, u64 end)
{
    return (Elf64_Phdr){.p_type = type,
                        .p_flags = flags,
                        .p_offset = start,
                        .p_vaddr = start,
                        .p_paddr = start,
                        .p_filesz = end - start,
                        .p_memsz = end - start,
                        .p_align = sizeof(u32)};
}

static bool put_segments(Elf *elf, const struct contents *contents)
{
    const struct section *note = &contents->sections[BUILD_ID];
    const struct section *index = &contents->sections[UNWIND_INDEX];
    const Elf64_Phdr segments[] = {
        segment_of(PT_LOAD, PF_R | PF_X, 0, end_of(note)),
        segment_of(PT_NOTE, PF_R, note->offset, end_of(note)),
        segment_of(PT_GNU_EH_FRAME, PF_R, index->offset, end_of(index)),
    };
    _Static_assert(sizeof(Elf64_Ehdr) + sizeof segments <= CODE_OFFSET, "the headers end before the code");
    size_t count = index->bytes.size ? COUNT_OF(segments) : COUNT_OF(segments) - 1;
    Elf64_Phdr *table = elf64_newphdr(elf, count);
    if (table)
        memcpy(table, segments, count * sizeof *table);
    return table;
}

static bool put_section(Elf *elf, const struct contents *contents, enum section_kind kind)
{
    const struct section *section = &contents->sections[kind];
    const struct section_form *form = &section_forms[kind];
    Elf_Scn *made = elf_newscn(elf);
    Elf_Data *data = elf_newdata(made);
    Elf64_Shdr *header = elf64_getshdr(made);
    if (!data || !header)
        return false;
    data->d_buf = (void *)(uintptr_t)section->bytes.bytes; /* libelf only reads it */
    data->d_size = section->bytes.size;
    data->d_align = 1;
    *header = (Elf64_Shdr){.sh_name = section->name,
                           .sh_type = form->type,
                           .sh_flags = form->flags,
                           .sh_addr = form->flags & SHF_ALLOC ? section->offset : 0,
                           .sh_offset = section->offset,
                           .sh_size = section->bytes.size,
                           .sh_addralign = form->alignment};
    if (kind == SYMBOLS) {
        header->sh_link = contents->sections[NAMES].index;
        header->sh_info = 1; /* the first global symbol */
        header->sh_entsize = sizeof(Elf64_Sym);
    }
    return true;
}

static bool put_contents(Elf *elf, const struct contents *contents)
{
    if (!put_header(elf, contents) || !put_segments(elf, contents))
        return false;
    for (enum section_kind kind = 0; kind < SECTION_KINDS; kind++)
        if (contents->sections[kind].bytes.size && !put_section(elf, contents, kind))
            return false;
    elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
    return elf_update(elf, ELF_C_WRITE) >= 0;
}

static struct error *write_file(const struct contents *contents, const char *path)
{
    AUTO_CLOSE int fd = -1;
    AUTO(draft) draft = NULL;
    TRY(draft_create(path, S_IRUSR | S_IWUSR, &draft, &fd));
    elf_version(EV_CURRENT);
    errno = 0;
    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    bool is_written = elf && put_contents(elf, contents);
    int errnum = errno;
    elf_end(elf);
    if (is_written)
        return draft_publish(draft);
    return errnum ? error_from_errno(errnum, "cannot write %s", path)
                  : error_new(ERROR_SYSTEM, "cannot write %s: %s", path, elf_errmsg(-1));
}

struct error *jit_image_write(const struct jit_code *code, u64 offset, const char *path,
                              struct jit_image *image)
{
    SCOPED(contents) contents = {0};
    gather(&contents, code, offset);
    lay_out(&contents);
    const struct section *sections = contents.sections;
    /* An unwinder may read the tables through the mapping, which must not cover the next function. */
    u64 mapped_end = end_of(&sections[CODE]);
    if (jit_part_at(code, offset)->has_room_for_tables)
        mapped_end = MAX(mapped_end, end_of(&sections[UNWIND_INDEX]));
    *image = (struct jit_image){.build_id = build_id_from(&contents.note.hash, sizeof contents.note.hash),
                                .code_offset = CODE_OFFSET,
                                .mapped_size = mapped_end - CODE_OFFSET};
    return write_file(&contents, path);
}
