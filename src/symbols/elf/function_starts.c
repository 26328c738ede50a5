#include "symbols/elf/function_starts.h"

#include <dwarf.h>

enum { ENTRY_SIZE = 8 };

/* Every linker writes these encodings. */
struct function_starts function_starts_of(const struct elf_file *file)
{
    static const u8 usual_header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                      DW_EH_PE_datarel | DW_EH_PE_sdata4};
    GElf_Shdr section;
    if (!elf_file_section_named(file, ".eh_frame_hdr", &section))
        return (struct function_starts){0};
    struct span bytes = elf_file_bytes_at(file, section.sh_addr, section.sh_size);
    struct cursor cursor = cursor_over(bytes.bytes, bytes.size, 0);
    bool is_usual = cursor_u32(&cursor) == load_u32(usual_header);
    cursor_take(&cursor, sizeof(u32)); /* where .eh_frame is */
    u32 count = cursor_u32(&cursor);
    const u8 *entries = cursor_take_array(&cursor, count, ENTRY_SIZE);
    return (struct function_starts){section.sh_addr, entries, is_usual && entries ? count : 0};
}

u64 function_start_at(const struct function_starts *starts, size_t index)
{
    return starts->base + (u64)(i64)(i32)load_u32(starts->entries + index * ENTRY_SIZE);
}

size_t function_starts_find(const struct function_starts *starts, u64 address)
{
    size_t low = 0;
    size_t high = starts->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (function_start_at(starts, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 : starts->count;
}
