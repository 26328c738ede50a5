/* Split DWARF leaves only a skeleton of each unit in the binary, and the rest in a .dwo file or a package.
 * libdw 0.188 reads no package, and no file but one at the path of the build. So each unit is given to it as
 * a file of its own, made of that unit's share of each section. Not for use by two threads. */
#pragma once

#include "symbols/find/debug_parts.h"
#include "symbols/source/dwarf_image.h"
#include "symbols/source/package_index.h"
#include "symbols/source/unit_reader.h"

struct split_file {
    struct elf_file *file; /* or NULL */
    struct split_sections sections;
    struct span index;
    u8 *inflated[SPLIT_SECTIONS + 1];
};

struct split_unit {
    Dwarf_Die die;
    struct unit_sections sections;
    struct dwarf_image image;
    struct split_link link;
    struct split_file own_file; /* with no file, if the unit is in a package */
};

/* Zero, with the first two, is ready for use. It borrows those. */
struct split_units {
    const struct binary *binary;
    const struct dwarf_image *skeletons;
    VECTOR_OF(struct split_unit *);
    bool sought_packages;
    struct split_file packages[PACKAGE_PLACES];
    const struct elf_file *used_package; /* or NULL */
    char *missing;                       /* the path of the first .dwo file that was not found, or NULL */
};

/* NULL if the unit is no skeleton, or its other part is not found. The result lasts as long as the list. */
const struct split_unit *split_units_open(struct split_units *units, Dwarf_Die *skeleton);
void split_units_deinit(struct split_units *units);
