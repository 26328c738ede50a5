#include "symbols/source/dwarf_image.h"

#include "base/threads/parallel.h"

#include <dwarf.h>
#include <libdeflate.h>
#include <zstd.h>

enum { STORED, ZLIB = ELFCOMPRESS_ZLIB, ZSTD, GREATEST_RATIO = 1100, ALIGNMENT = 8 };

/* The largest come first, so that the threads end together. */
static const char *const needed_sections[] = {
    "debug_info",        "debug_rnglists", "debug_ranges", "debug_str",   "debug_abbrev", "debug_line_str",
    "debug_str_offsets", "debug_addr",     "debug_types",  "debug_frame", "debug_aranges"};

enum { NEEDED = COUNT_OF(needed_sections) };

/* The header of a section whose name starts with .z: "ZLIB", and the size with its highest byte first. */
static void take_gnu_header(struct cursor *cursor, struct packed_section *part)
{
    part->method = cursor_take(cursor, strlen("ZLIB")) ? ZLIB : STORED;
    part->size = __builtin_bswap64(cursor_u64(cursor));
}

/* An Elf64_Chdr or an Elf32_Chdr. */
static void take_elf_header(struct cursor *cursor, bool is_64_bit, struct packed_section *part)
{
    part->method = cursor_u32(cursor);
    if (is_64_bit) {
        cursor_u32(cursor); /* reserved */
        part->size = cursor_u64(cursor);
        cursor_u64(cursor); /* the alignment */
    } else {
        part->size = cursor_u32(cursor);
        cursor_u32(cursor); /* the alignment */
    }
}

/* In a .dwo file, each unit of a type has a section of its own before that of the code, with the same name.
 */
static Elf_Scn *last_section_named(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    Elf_Scn *last = elf_file_section_named(file, name, header);
    size_t names;
    if (!last || !text_ends_with(name, ".dwo") || elf_getshdrstrndx(file->elf, &names) < 0)
        return last;
    for (Elf_Scn *next = elf_nextscn(file->elf, last); next; next = elf_nextscn(file->elf, next)) {
        GElf_Shdr other;
        const char *found = gelf_getshdr(next, &other) ? elf_strptr(file->elf, names, other.sh_name) : NULL;
        if (found && text_equal(found, name)) {
            last = next;
            *header = other;
        }
    }
    return last;
}

static struct packed_section find_part(const struct elf_file *file, const char *name)
{
    AUTO_FREE char *usual_name = text_format(".%s", name);
    AUTO_FREE char *gnu_name = text_format(".z%s", name);
    GElf_Shdr header;
    Elf_Scn *usual = last_section_named(file, usual_name, &header);
    const Elf_Data *data = elf_rawdata(usual ? usual : last_section_named(file, gnu_name, &header), NULL);
    if (!data || !data->d_buf)
        return (struct packed_section){0};
    struct cursor cursor = cursor_over(data->d_buf, data->d_size, 0);
    struct packed_section part = {.size = data->d_size};
    if (!usual)
        take_gnu_header(&cursor, &part);
    else if (header.sh_flags & SHF_COMPRESSED)
        take_elf_header(&cursor, elf_file_is_64_bit(file), &part);
    part.stored = cursor_span(&cursor, cursor_left(&cursor));
    bool is_plausible = part.size / GREATEST_RATIO <= part.stored.size;
    return is_plausible ? part : (struct packed_section){0};
}

static bool inflate_zlib(const struct packed_section *part)
{
    struct libdeflate_decompressor *inflater = UNLESS_EXHAUSTED(libdeflate_alloc_decompressor());
    if (!inflater)
        return false;
    enum libdeflate_result result = libdeflate_zlib_decompress(
        inflater, part->stored.bytes, part->stored.size, part->place, part->size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS;
}

/* Says whether just the stated number of bytes came out. */
static bool fill_place(const struct packed_section *part)
{
    switch (part->method) {
    case STORED:
        if (part->size != part->stored.size)
            return false;
        memcpy(part->place, part->stored.bytes, part->size);
        return true;
    case ZLIB:
        return inflate_zlib(part);
    case ZSTD:
        return UNLESS_EXHAUSTED(
            ZSTD_decompress(part->place, part->size, part->stored.bytes, part->stored.size) == part->size);
    default:
        return false;
    }
}

static void inflate_part(void *parts, size_t index)
{
    struct packed_section *part = (struct packed_section *)parts + index;
    if (part->size && !fill_place(part))
        part->size = 0;
}

enum { NAMES_SECTION = 1 };

struct image_head {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2 + NEEDED]; /* the null one, the names, and then the parts */
    char names[512];
};

/* With a NUL after it, so that no string runs on into the next. */
static size_t room_for(const struct packed_section *part)
{
    return round_up(part->size + 1, ALIGNMENT);
}

static void write_head(struct image_head *head, u16 machine, const struct packed_section *parts)
{
    head->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof head->header,
        .e_shoff = offsetof(struct image_head, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = NAMES_SECTION + 1,
        .e_shstrndx = NAMES_SECTION,
    };
    head->sections[NAMES_SECTION] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                                 .sh_offset = offsetof(struct image_head, names),
                                                 .sh_size = sizeof head->names};
    char *name = head->names + 1; /* after the empty one */
    for (size_t i = 0; i < NEEDED; i++) {
        if (!parts[i].size)
            continue;
        head->sections[head->header.e_shnum++] = (Elf64_Shdr){.sh_name = (u32)(name - head->names),
                                                              .sh_type = SHT_PROGBITS,
                                                              .sh_offset = (u64)(parts[i].place - (u8 *)head),
                                                              .sh_size = parts[i].size};
        *name = '.';
        char *nul = stpcpy(name + 1, needed_sections[i]);
        name = nul + 1;
    }
}

static void build_image(struct dwarf_image *image, const struct elf_file *file, struct packed_section *parts)
{
    size_t size = sizeof(struct image_head);
    for (size_t i = 0; i < NEEDED; i++)
        size += room_for(&parts[i]);
    struct image_head *head = memory_for_table(1, size);
    image->inflated = (u8 *)head;

    u8 *place = image->inflated + sizeof *head;
    for (size_t i = 0; i < NEEDED; i++) {
        parts[i].place = place;
        place += room_for(&parts[i]);
    }
    parallel_for(NEEDED, inflate_part, parts);
    write_head(head, file->header.e_machine, parts);
    image->elf = UNLESS_EXHAUSTED(elf_memory((char *)head, size));
}

static void begin_dwarf(struct dwarf_image *image)
{
    image->dwarf = UNLESS_EXHAUSTED(dwarf_begin_elf(image->elf, DWARF_C_READ, NULL));
    if (image->dwarf)
        dwarf_new_oom_handler(image->dwarf, memory_exhausted);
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
    *image = (struct dwarf_image){
        .elf = own.elf, .lines = find_part(&own, "debug_line"), .shared_link = shared_link_of(&own)};
    if (is_compressed || elf_file_has_compressed_section(&own)) {
        build_image(image, file, parts);
        elf_end(own.elf);
        elf_file_release(file);
    }
    image->line_sections =
        (struct line_sections){.line_strings = dwarf_image_section(image, ".debug_line_str"),
                               .strings = dwarf_image_section(image, ".debug_str")};
    begin_dwarf(image);
}

/* Each section is one byte of the image, until its descriptor, through which alone libdw reads, is pointed at
 * the real ones. */
void dwarf_image_init_borrowing(struct dwarf_image *image, const struct named_section *sections, size_t count)
{
    struct image_head *head = NEW(struct image_head);
    struct packed_section parts[NEEDED] = {0};
    for (size_t i = 0; i < NEEDED; i++)
        for (size_t given = 0; given < count; given++)
            if (sections[given].bytes.size && text_equal(needed_sections[i], sections[given].name))
                parts[i] =
                    (struct packed_section){.stored = sections[given].bytes, .size = 1, .place = (u8 *)head};
    write_head(head, EM_NONE, parts);
    *image = (struct dwarf_image){.inflated = (u8 *)head,
                                  .elf = UNLESS_EXHAUSTED(elf_memory((char *)head, sizeof *head))};
    size_t number = NAMES_SECTION + 1;
    for (size_t i = 0; i < NEEDED; i++) {
        Elf_Data *data =
            parts[i].size ? UNLESS_EXHAUSTED(elf_getdata(elf_getscn(image->elf, number++), NULL)) : NULL;
        if (data) {
            data->d_buf = (void *)parts[i].stored.bytes;
            data->d_size = parts[i].stored.size;
        }
    }
    begin_dwarf(image);
}

void dwarf_image_init_empty(struct dwarf_image *image)
{
    /* libdw refuses a file with no section, so there is a table of frames that ends at once. */
    static const u8 end_of_table[sizeof(u32)];
    dwarf_image_init_borrowing(
        image, &(struct named_section){"debug_frame", {end_of_table, sizeof end_of_table}}, 1);
}

void dwarf_image_deinit(struct dwarf_image *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    free(image->inflated);
    free(image->lines.place);
    *image = (struct dwarf_image){0};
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

struct span dwarf_image_section(const struct dwarf_image *image, const char *name)
{
    return elf_file_section_bytes(&(struct elf_file){.elf = image->elf}, name);
}

struct span dwarf_image_section_from(const struct dwarf_image *image, const char *name, u64 offset)
{
    struct span section = dwarf_image_section(image, name);
    struct cursor cursor = cursor_over(section.bytes, section.size, 0);
    cursor_take(&cursor, offset);
    return cursor_span(&cursor, cursor_left(&cursor));
}

struct span dwarf_section_read(const struct elf_file *file, const char *name, u8 **inflated)
{
    struct packed_section part = find_part(file, name);
    if (part.method == STORED)
        return part.stored;
    part.place = NEW_ARRAY(u8, part.size + 1);
    *inflated = part.place;
    inflate_part(&part, 0);
    return (struct span){part.place, part.size};
}

bool dwarf_attribute_number(const Dwarf_Attribute *attribute, u64 *number)
{
    Dwarf_Attribute plain = *attribute;
    u8 offset_size = 0;
    Dwarf_Word word;
    dwarf_cu_info(attribute->cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size);
    plain.code = DW_AT_const_value;
    if (plain.form == DW_FORM_sec_offset)
        plain.form = offset_size == sizeof(u64) ? DW_FORM_data8 : DW_FORM_data4;
    if (plain.form == DW_FORM_rnglistx)
        plain.form = DW_FORM_udata;
    if (dwarf_formudata(&plain, &word) != 0)
        return false;
    *number = word;
    return true;
}

u64 dwarf_offset_in(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    u64 offset = 0;
    if (dwarf_attr(die, name, &attribute))
        dwarf_attribute_number(&attribute, &offset);
    return offset;
}
