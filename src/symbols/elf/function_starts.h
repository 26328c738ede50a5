/* Where functions start, by the sorted table in .eh_frame_hdr, which a stripped file keeps. It borrows the
 * file. */
#pragma once

#include "symbols/elf/elf_file.h"

struct function_starts {
    u64 base;          /* the address from which the entries count */
    const u8 *entries; /* of 8 bytes each */
    size_t count;      /* 0 if the file has no such table */
};

struct function_starts function_starts_of(const struct elf_file *file);
u64 function_start_at(const struct function_starts *starts, size_t index);

/* The index of the last function that starts at or before the address, or the count if there is none. */
size_t function_starts_find(const struct function_starts *starts, u64 address);
