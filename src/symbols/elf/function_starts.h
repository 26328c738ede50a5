/* Where functions start and end, by the unwind tables in .eh_frame, which a stripped file keeps. The linker's
 * sorted list of them is in .eh_frame_hdr. It borrows the file, and once made any thread may search it. */
#pragma once

#include "symbols/elf/elf_file.h"

/* Zero has none. */
struct function_starts {
    const struct elf_file *file;
    u64 base;          /* the address from which the entries count */
    const u8 *entries; /* of 8 bytes each: where a function starts, and where its table is */
    size_t count;
    u8 *own_entries; /* those that function_starts_init had to make, or NULL */
};

/* By the linker's list alone. It needs no freeing. */
struct function_starts function_starts_of(const struct elf_file *file);

/* Makes the list if the file has none, as is usual in a static program. */
void function_starts_init(struct function_starts *starts, const struct elf_file *file);
void function_starts_deinit(struct function_starts *starts);

u64 function_start_at(const struct function_starts *starts, size_t index);

/* 0 if its table is damaged. */
u64 function_size_at(const struct function_starts *starts, size_t index);

/* The index of the last function that starts at or before the address, or the count if there is none. */
size_t function_starts_find(const struct function_starts *starts, u64 address);

/* The start of the function that holds an address; or that address itself, if none does. */
u64 function_start_before(const struct function_starts *starts, u64 address);
