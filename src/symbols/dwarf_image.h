/* Opens a file's DWARF. libdw would inflate every compressed section, one after another, and skip those in
 * zstd. So where any is compressed, those that cohort needs are inflated side by side into an ELF image of
 * their own. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/line_table.h"

#include <elfutils/libdw.h>

/* Borrows the file's bytes, but shares no handle with it. Zero is unopened. */
struct dwarf_image {
    Dwarf *dwarf; /* NULL if the file has none */
    Elf *elf;
    u8 *inflated;
    struct line_sections line_sections;
};

void dwarf_image_init(struct dwarf_image *image, const struct elf_file *file);
void dwarf_image_deinit(struct dwarf_image *image);
