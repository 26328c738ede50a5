#include "symbols/source/package_index.h"

enum { GNU_VERSION = 2, STANDARD_VERSION = 5 };

/* SPLIT_SECTIONS for one that is not needed. */
static enum split_section section_of_column(u32 version, u32 column)
{
    enum { INFO = 1, ABBREV = 3, STRING_OFFSETS = 6, RANGE_LISTS = 8 };
    switch (column) {
    case INFO:
        return SPLIT_INFO;
    case ABBREV:
        return SPLIT_ABBREV;
    case STRING_OFFSETS:
        return SPLIT_STRING_OFFSETS;
    case RANGE_LISTS:
        return version == STANDARD_VERSION ? SPLIT_RANGE_LISTS : SPLIT_SECTIONS;
    default:
        return SPLIT_SECTIONS;
    }
}

/* Rows count from 1, and 0 stands for none. The number of slots is a power of two. */
static u32 find_row(const u8 *ids, const u8 *rows, u32 slot_count, u64 id)
{
    u64 mask = slot_count - 1;
    u64 step = ((id >> 32) & mask) | 1;
    u64 slot = id & mask;
    for (u32 tries = 0; tries < slot_count; tries++) {
        u32 row = load_u32(rows + slot * sizeof(u32));
        if (!row || load_u64(ids + slot * sizeof(u64)) == id)
            return row;
        slot = (slot + step) & mask;
    }
    return 0;
}

bool package_index_narrow(struct span index, u64 unit_id, struct split_sections *sections)
{
    struct cursor cursor = cursor_over(index.bytes, index.size, 0);
    u32 version = cursor_u32(&cursor);
    u32 column_count = cursor_u32(&cursor);
    u32 unit_count = cursor_u32(&cursor);
    u32 slot_count = cursor_u32(&cursor);
    const u8 *ids = cursor_take_array(&cursor, slot_count, sizeof(u64));
    const u8 *rows = cursor_take_array(&cursor, slot_count, sizeof(u32));
    u64 row_size = (u64)column_count * sizeof(u32);
    const u8 *columns = cursor_take(&cursor, row_size);
    const u8 *offsets = cursor_take_array(&cursor, unit_count, row_size);
    const u8 *sizes = cursor_take_array(&cursor, unit_count, row_size);
    if (cursor.overrun || (version != GNU_VERSION && version != STANDARD_VERSION))
        return false;
    u32 row = find_row(ids, rows, slot_count, unit_id);
    if (!row || row > unit_count)
        return false;

    struct split_sections own = {.of[SPLIT_STRINGS] = sections->of[SPLIT_STRINGS]};
    for (u64 column = 0; column < column_count; column++) {
        enum split_section section = section_of_column(version, load_u32(columns + column * sizeof(u32)));
        if (section == SPLIT_SECTIONS)
            continue;
        u64 cell = (row - 1) * row_size + column * sizeof(u32);
        struct cursor whole = cursor_over(sections->of[section].bytes, sections->of[section].size, 0);
        cursor_take(&whole, load_u32(offsets + cell));
        own.of[section] = cursor_span(&whole, load_u32(sizes + cell));
    }
    *sections = own;
    return true;
}
