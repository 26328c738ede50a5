#include "symbols/source/range_lists.h"

#include <dwarf.h>

static u64 offset_of_list(const struct range_context *context, u64 number)
{
    enum { REST_OF_HEADER = 8 };
    struct span lists = context->lists;
    struct cursor table = cursor_over(lists.bytes, lists.size, 0);
    cursor_take(&table, context->table);
    bool has_wide_offsets = cursor_u32(&table) == UINT32_MAX;
    if (has_wide_offsets)
        cursor_u64(&table);
    cursor_take(&table, REST_OF_HEADER);
    u64 origin = cursor_offset(&table);
    cursor_take_array(&table, number, has_wide_offsets ? sizeof(u64) : sizeof(u32));
    u64 offset = has_wide_offsets ? cursor_u64(&table) : cursor_u32(&table);
    return table.overrun ? lists.size : origin + offset;
}

struct range_reader range_reader_at(const struct range_context *context, u64 name, bool is_number)
{
    struct range_reader reader = {context, cursor_over(context->lists.bytes, context->lists.size, 0),
                                  context->base};
    cursor_take(&reader.list, is_number ? offset_of_list(context, name) : name);
    return reader;
}

static u64 take_address(const struct range_context *context, struct cursor *cursor)
{
    return context->address_size == sizeof(u32) ? cursor_u32(cursor) : cursor_u64(cursor);
}

u64 range_context_address(const struct range_context *context, u64 number)
{
    struct cursor addresses = cursor_over(context->addresses.bytes, context->addresses.size, 0);
    cursor_take_array(&addresses, number, context->address_size);
    return take_address(context, &addresses);
}

static u64 take_numbered_address(struct range_reader *reader)
{
    return range_context_address(reader->context, cursor_uleb(&reader->list));
}

/* Before DWARF 5 a list is pairs. One that starts with the highest address sets the base, and zeros end it.
 */
static bool next_pair(struct range_reader *reader, u64 *start, u64 *end)
{
    u64 highest = reader->context->address_size == sizeof(u32) ? UINT32_MAX : UINT64_MAX;
    for (;;) {
        u64 first = take_address(reader->context, &reader->list);
        u64 second = take_address(reader->context, &reader->list);
        if (reader->list.overrun || (!first && !second))
            return false;
        if (first != highest) {
            *start = reader->base + first;
            *end = reader->base + second;
            return true;
        }
        reader->base = second;
    }
}

static bool next_entry(struct range_reader *reader, u64 *start, u64 *end)
{
    struct cursor *list = &reader->list;
    for (;;) {
        switch (cursor_u8(list)) {
        case DW_RLE_base_addressx:
            reader->base = take_numbered_address(reader);
            continue;
        case DW_RLE_base_address:
            reader->base = take_address(reader->context, list);
            continue;
        case DW_RLE_startx_endx:
            *start = take_numbered_address(reader);
            *end = take_numbered_address(reader);
            break;
        case DW_RLE_startx_length:
            *start = take_numbered_address(reader);
            *end = *start + cursor_uleb(list);
            break;
        case DW_RLE_offset_pair:
            *start = reader->base + cursor_uleb(list);
            *end = reader->base + cursor_uleb(list);
            break;
        case DW_RLE_start_end:
            *start = take_address(reader->context, list);
            *end = take_address(reader->context, list);
            break;
        case DW_RLE_start_length:
            *start = take_address(reader->context, list);
            *end = *start + cursor_uleb(list);
            break;
        default:
            return false;
        }
        return !list->overrun;
    }
}

bool range_reader_next(struct range_reader *reader, u64 *start, u64 *end)
{
    return reader->context->version >= 5 ? next_entry(reader, start, end) : next_pair(reader, start, end);
}
