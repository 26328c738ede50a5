#include "symbols/elf/function_starts.h"

#include "base/containers/sort.h"

#include <dwarf.h>

enum { ENTRY_SIZE = 8, FORMAT_BITS = 0x0f, RELATION_BITS = 0x70 };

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
    return (struct function_starts){
        .file = file, .base = section.sh_addr, .entries = entries, .count = is_usual && entries ? count : 0};
}

/* The body of the record of .eh_frame at an address. The cursor's offsets are addresses. */
static struct cursor record_at(const struct elf_file *file, u64 address)
{
    struct cursor cursor = elf_file_cursor_at(file, address);
    return cursor_split(&cursor, cursor_u32(&cursor));
}

static u64 take_encoded(struct cursor *cursor, const struct elf_file *file, u8 encoding)
{
    u64 origin = (encoding & RELATION_BITS) == DW_EH_PE_pcrel ? cursor_offset(cursor) : 0;
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_absptr:
        return origin + (elf_file_is_64_bit(file) ? cursor_u64(cursor) : cursor_u32(cursor));
    case DW_EH_PE_udata4:
        return origin + cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return origin + sign_extend(cursor_u32(cursor), 32);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return origin + cursor_u64(cursor);
    default:
        cursor_mark_overrun(cursor);
        return 0;
    }
}

/* How the tables that share a CIE write their addresses. */
static u8 encoding_of_addresses(const struct elf_file *file, u64 cie_address)
{
    struct cursor cie = record_at(file, cie_address);
    cursor_take(&cie, sizeof(u32) + 1); /* its mark and version */
    const char *augmentation = cursor_text(&cie);
    cursor_uleb(&cie); /* the alignment of code */
    cursor_sleb(&cie); /* that of data */
    cursor_uleb(&cie); /* the column of the return address */
    for (const char *letter = augmentation; *letter && !cie.overrun; letter++) {
        if (*letter == 'R')
            return cursor_u8(&cie);
        if (*letter == 'z')
            cursor_uleb(&cie);
        else if (*letter == 'L')
            cursor_u8(&cie);
        else if (*letter == 'P')
            take_encoded(&cie, file, cursor_u8(&cie));
    }
    return DW_EH_PE_absptr;
}

struct extent {
    u64 start;
    u64 size; /* 0 for a CIE, and for a table that is damaged */
};

static struct extent extent_of_table(const struct elf_file *file, u64 address)
{
    struct cursor table = record_at(file, address);
    u64 place = cursor_offset(&table);
    u32 back_to_cie = cursor_u32(&table);
    if (!back_to_cie)
        return (struct extent){0};
    u8 encoding = encoding_of_addresses(file, place - back_to_cie);
    struct extent extent = {.start = take_encoded(&table, file, encoding)};
    extent.size = take_encoded(&table, file, encoding & FORMAT_BITS);
    return extent;
}

struct listed_table {
    u64 start;
    u64 address;
};

static void list_tables(struct function_starts *starts, const struct elf_file *file, const GElf_Shdr *section)
{
    AUTO_VECTOR(struct listed_table) tables = {0};
    struct span bytes = elf_file_bytes_at(file, section->sh_addr, section->sh_size);
    struct cursor cursor = cursor_over(bytes.bytes, bytes.size, section->sh_addr);
    while (cursor_left(&cursor)) {
        u64 address = cursor_offset(&cursor);
        cursor_take(&cursor, cursor_u32(&cursor));
        struct extent extent = extent_of_table(file, address);
        if (extent.size)
            vector_push(&tables, (struct listed_table){extent.start, address});
    }
    vector_sort_by(&tables, start);

    *starts = (struct function_starts){.file = file, .base = section->sh_addr, .count = tables.count};
    starts->own_entries = NEW_ARRAY(u8, tables.count * ENTRY_SIZE);
    starts->entries = starts->own_entries;
    for (size_t i = 0; i < tables.count; i++) {
        const u32 entry[] = {(u32)(tables.items[i].start - starts->base),
                             (u32)(tables.items[i].address - starts->base)};
        memcpy(starts->own_entries + i * ENTRY_SIZE, entry, ENTRY_SIZE);
    }
}

void function_starts_init(struct function_starts *starts, const struct elf_file *file)
{
    *starts = function_starts_of(file);
    GElf_Shdr section;
    if (!starts->count && elf_file_section_named(file, ".eh_frame", &section))
        list_tables(starts, file, &section);
}

void function_starts_deinit(struct function_starts *starts)
{
    free(starts->own_entries);
    *starts = (struct function_starts){0};
}

static u64 address_in_list(const struct function_starts *starts, size_t offset)
{
    return starts->base + sign_extend(load_u32(starts->entries + offset), 32);
}

u64 function_start_at(const struct function_starts *starts, size_t index)
{
    return address_in_list(starts, index * ENTRY_SIZE);
}

u64 function_size_at(const struct function_starts *starts, size_t index)
{
    return extent_of_table(starts->file, address_in_list(starts, index * ENTRY_SIZE + sizeof(u32))).size;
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

u64 function_start_before(const struct function_starts *starts, u64 address)
{
    size_t index = function_starts_find(starts, address);
    if (index == starts->count)
        return address;
    u64 start = function_start_at(starts, index);
    return address - start < function_size_at(starts, index) ? start : address;
}
