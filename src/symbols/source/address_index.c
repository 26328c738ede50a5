#include "symbols/source/address_index.h"

enum { VERSION = 2 }; /* in every version of DWARF */

static u64 take_number(struct cursor *cursor, size_t size)
{
    return size == sizeof(u32) ? cursor_u32(cursor) : cursor_u64(cursor);
}

/* Says whether the rest of the section can still be read. */
static bool add_list(struct address_index *index, struct cursor *section)
{
    u64 start = cursor_offset(section);
    u64 size = cursor_u32(section);
    size_t offset_size = size == UINT32_MAX ? sizeof(u64) : sizeof(u32);
    if (size == UINT32_MAX)
        size = cursor_u64(section);
    struct cursor pairs = cursor_split(section, size);
    u16 version = cursor_u16(&pairs);
    u64 unit = take_number(&pairs, offset_size);
    u8 address_size = cursor_u8(&pairs);
    u8 segment_size = cursor_u8(&pairs);
    bool has_usual_addresses = (address_size == sizeof(u32) || address_size == sizeof(u64)) && !segment_size;
    if (section->overrun || pairs.overrun || version != VERSION || !has_usual_addresses)
        return false;
    u64 header_size = cursor_offset(&pairs) - start;
    cursor_take(&pairs, round_up(header_size, 2 * (u64)address_size) - header_size);

    /* A unit with several lists is left to speak for itself. */
    bool is_repeated = map_find(&index->lists, 0, unit);
    *map_entry(&index->lists, 0, unit) = (struct unit_ranges){pairs, is_repeated ? 0 : address_size};
    return true;
}

void address_index_init(struct address_index *index, struct span section)
{
    *index = (struct address_index){0};
    struct cursor cursor = cursor_over(section.bytes, section.size, 0);
    while (cursor_left(&cursor) && add_list(index, &cursor))
        continue;
}

void address_index_deinit(struct address_index *index)
{
    map_deinit(&index->lists);
}

bool address_index_find(const struct address_index *index, u64 unit, struct unit_ranges *list)
{
    const struct unit_ranges *found = map_find(&index->lists, 0, unit);
    if (!found || !found->address_size)
        return false;
    *list = *found;
    return true;
}

/* A pair of zeros ends the list, but the linker also makes one of what it drops. So all pairs are given. */
bool unit_ranges_next(struct unit_ranges *list, u64 *start, u64 *end)
{
    *start = take_number(&list->pairs, list->address_size);
    *end = *start + take_number(&list->pairs, list->address_size);
    return !list->pairs.overrun;
}
