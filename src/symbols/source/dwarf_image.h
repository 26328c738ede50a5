/* Opens a file's DWARF. libdw would inflate every compressed section, one after another, and skip those in
 * zstd. So where any is compressed, those that cohort needs are inflated side by side into an ELF image of
 * their own. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/find/debug_parts.h"
#include "symbols/source/line_table.h"

#include <elfutils/libdw.h>

struct packed_section {
    struct span stored;
    u32 method;
    u64 size; /* once inflated; 0 if the section is missing or damaged */
    u8 *place;
};

/* Borrows the file's bytes, but shares no handle with it. Zero is unopened. */
struct dwarf_image {
    Dwarf *dwarf; /* NULL if the file has none */
    Elf *elf;
    u8 *inflated;
    struct line_sections line_sections; /* for dwarf_image_lines */
    struct packed_section lines;
    struct shared_link shared_link;
};

void dwarf_image_init(struct dwarf_image *image, const struct elf_file *file);

struct named_section {
    const char *name; /* without its dot */
    struct span bytes;
};

/* One made of sections that lie anywhere, and that it borrows. */
void dwarf_image_init_borrowing(struct dwarf_image *image, const struct named_section *sections,
                                size_t count);

/* One in which nothing is found. */
void dwarf_image_init_empty(struct dwarf_image *image);
void dwarf_image_deinit(struct dwarf_image *image);

/* Inflates the line programs if that has not been done. Inlined calls alone never need them. */
const struct line_sections *dwarf_image_lines(struct dwarf_image *image);

/* One of the sections that libdw has been given, or an empty span. */
struct span dwarf_image_section(const struct dwarf_image *image, const char *name);

/* The same from an offset on. */
struct span dwarf_image_section_from(const struct dwarf_image *image, const char *name, u64 offset);

/* A section of any file, by its name without the dot. If it had to be inflated, `inflated` is for the caller
 * to free. */
struct span dwarf_section_read(const struct elf_file *file, const char *name, u8 **inflated);

/* An offset or an index as a plain number, for libdw refuses one into a section that it has not been given.
 */
bool dwarf_attribute_number(const Dwarf_Attribute *attribute, u64 *number);

/* The same for an attribute of an entry; 0 if it has none of that name. */
u64 dwarf_offset_in(Dwarf_Die *die, unsigned name);
