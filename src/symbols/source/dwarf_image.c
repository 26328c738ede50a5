#include "symbols/source/dwarf_image.h"

#include "base/threads/parallel.h"

#include <libdeflate.h>
#include <zstd.h>

enum { STORED, ZLIB = ELFCOMPRESS_ZLIB, ZSTD, GREATEST_RATIO = 1100, ALIGNMENT = 8 };

/* The largest come first, so that the threads end together. */
static const char *const needed_sections[] = {
    "debug_info",        "debug_rnglists", "debug_ranges", "debug_str",   "debug_abbrev",    "debug_line_str",
    "debug_str_offsets", "debug_addr",     "debug_types",  "debug_frame", "gnu_debugaltlink"};

enum { NEEDED = COUNT_OF(needed_sections) };

static struct packed_section find_part(const struct elf_file *file, const char *name)
{
    AUTO_FREE char *usual = text_format(".%s", name);
    AUTO_FREE char *old = text_format(".z%s", name);
    GElf_Shdr header;
    bool is_old = !elf_file_section_named(file, usual, &header);
    struct span bytes = elf_file_section_bytes(file, is_old ? old : usual);
    struct cursor cursor = cursor_over(bytes.bytes, bytes.size, 0);
    struct packed_section part = {.size = bytes.size};
    if (is_old) {
        part.method = cursor_take(&cursor, strlen("ZLIB")) ? ZLIB : STORED;
        part.size = __builtin_bswap64(cursor_u64(&cursor));
    } else if (header.sh_flags & SHF_COMPRESSED) {
        bool is_wide = file->header.e_ident[EI_CLASS] == ELFCLASS64;
        part.method = (u32)(is_wide ? cursor_u64(&cursor) : cursor_u32(&cursor));
        part.size = is_wide ? cursor_u64(&cursor) : cursor_u32(&cursor);
        cursor_take(&cursor, is_wide ? sizeof(u64) : sizeof(u32));
    }
    part.stored = cursor_span(&cursor, cursor_left(&cursor));
    return part.size / GREATEST_RATIO > part.stored.size ? (struct packed_section){0} : part;
}

static void inflate_part(void *parts, size_t index)
{
    struct packed_section *part = (struct packed_section *)parts + index;
    bool is_whole = part->size && part->method == STORED && part->size == part->stored.size;
    if (is_whole) {
        memcpy(part->place, part->stored.bytes, part->size);
    } else if (part->size && part->method == ZSTD) {
        is_whole = UNLESS_EXHAUSTED(
            ZSTD_decompress(part->place, part->size, part->stored.bytes, part->stored.size) == part->size);
    } else if (part->size && part->method == ZLIB) {
        struct libdeflate_decompressor *inflater = UNLESS_EXHAUSTED(libdeflate_alloc_decompressor());
        is_whole =
            inflater && libdeflate_zlib_decompress(inflater, part->stored.bytes, part->stored.size,
                                                   part->place, part->size, NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    }
    part->size = is_whole ? part->size : 0;
}

struct image_head {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2 + NEEDED]; /* the null one, the names, and then the parts */
    char names[512];
};

static void build_image(struct dwarf_image *image, const struct elf_file *file, struct packed_section *parts)
{
    size_t size = sizeof(struct image_head);
    for (size_t i = 0; i < NEEDED; i++)
        size += round_up(parts[i].size + 1, ALIGNMENT);
    struct image_head *head = memory_for_table(1, size);
    image->inflated = (u8 *)head;
    for (size_t i = 0, offset = sizeof *head; i < NEEDED; offset += round_up(parts[i++].size + 1, ALIGNMENT))
        parts[i].place = image->inflated + offset;
    parallel_for(NEEDED, inflate_part, parts);

    head->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = file->header.e_machine,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof head->header,
        .e_shoff = offsetof(struct image_head, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = 2,
        .e_shstrndx = 1,
    };
    head->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                     .sh_offset = offsetof(struct image_head, names),
                                     .sh_size = sizeof head->names};
    char *name = head->names + 1;
    for (size_t i = 0; i < NEEDED; i++) {
        if (!parts[i].size)
            continue;
        head->sections[head->header.e_shnum++] =
            (Elf64_Shdr){(u32)(name - head->names), SHT_PROGBITS,
                         .sh_offset = (u64)(parts[i].place - image->inflated), .sh_size = parts[i].size};
        name = stpcpy(stpcpy(name, "."), needed_sections[i]) + 1;
    }
    image->elf = UNLESS_EXHAUSTED(elf_memory((char *)head, size));
}

void dwarf_image_init(struct dwarf_image *image, const struct elf_file *file)
{
    struct span bytes = file->bytes;
    struct elf_file own = {.elf = UNLESS_EXHAUSTED(elf_memory((char *)bytes.bytes, bytes.size)),
                           .header = file->header};
    struct packed_section parts[NEEDED];
    bool is_compressed = false;
    for (size_t i = 0; i < NEEDED; i++) {
        parts[i] = find_part(&own, needed_sections[i]);
        is_compressed |= parts[i].method != STORED;
    }
    *image = (struct dwarf_image){.elf = own.elf, .lines = find_part(&own, "debug_line")};
    if (is_compressed || elf_file_has_compressed_section(&own)) {
        build_image(image, file, parts);
        elf_end(own.elf);
        elf_file_release(file);
    }
    struct elf_file readable = {.elf = image->elf};
    image->line_sections = (struct line_sections){{0},
                                                  elf_file_section_bytes(&readable, ".debug_line_str"),
                                                  elf_file_section_bytes(&readable, ".debug_str")};
    image->dwarf = UNLESS_EXHAUSTED(dwarf_begin_elf(image->elf, DWARF_C_READ, NULL));
    if (image->dwarf)
        dwarf_new_oom_handler(image->dwarf, memory_exhausted);
}

void dwarf_image_init_empty(struct dwarf_image *image)
{
    /* libdw refuses a file with no section, so there is a table of frames that ends at once. */
    static const u8 end_of_table[sizeof(u32)];
    struct packed_section parts[NEEDED] = {0};
    for (size_t i = 0; i < NEEDED; i++)
        if (text_equal(needed_sections[i], "debug_frame"))
            parts[i] = (struct packed_section){.stored = {end_of_table, sizeof end_of_table},
                                               .size = sizeof end_of_table};
    *image = (struct dwarf_image){0};
    build_image(image, &(struct elf_file){0}, parts);
    image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

void dwarf_image_deinit(struct dwarf_image *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    free(image->inflated);
    free(image->lines.place);
}

const struct line_sections *dwarf_image_lines(struct dwarf_image *image)
{
    struct packed_section *lines = &image->lines;
    if (lines->method != STORED && !lines->place) {
        lines->place = NEW_ARRAY(u8, lines->size);
        inflate_part(lines, 0);
    }
    image->line_sections.lines = lines->place ? (struct span){lines->place, lines->size} : lines->stored;
    return &image->line_sections;
}
