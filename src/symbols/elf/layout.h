/* Files of one build that are laid out differently. Tools such as patchelf move a program's code within its
 * file, and keep its addresses and its build id. So any file of a build can name the samples of any other,
 * once their offsets are shifted. Nothing here has state. */
#pragma once

#include "symbols/elf/elf_file.h"

/* How a process mapped some code. */
struct code_mapping {
    u64 start;
    u64 length;
    u64 offset;
};

/* What to add, modulo 2^64, to an offset in the file that ran to get the offset in this file. */
u64 layout_shift(const struct elf_file *file, const struct code_mapping *mapping);

/* The offset that `other` would have in the file behind `first`, which is of the same build. */
u64 layout_offset_like(const struct code_mapping *first, const struct code_mapping *other);

/* These two compare evenly spread pieces, so their cost does not grow with the files. The first holds for two
 * debug files too, which have no code. */
bool layout_has_same_code(const struct elf_file *a, const struct elf_file *b, bool needs_same_offset);
bool layout_is_copy(const struct elf_file *a, const struct elf_file *b);
