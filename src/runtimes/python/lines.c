#include "runtimes/python/lines.h"

/* An entry's first byte has its top bit set, then the form, and then the number of its code units less one.
 * The forms below these stay on the same line. */
enum { FORM_SAME_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14, FORM_NO_LOCATION = 15 };
enum { STARTS_ENTRY = 0x80 };

/* Six bits at a time, the lowest first, with the sign in the lowest bit of all. */
static i64 read_signed(struct cursor *cursor)
{
    enum { BITS = 6, HAS_MORE = 1 << BITS, MOST_BITS = 36 };
    u64 value = 0;
    u8 byte = HAS_MORE;
    for (unsigned shift = 0; (byte & HAS_MORE) && shift < MOST_BITS; shift += BITS) {
        byte = cursor_u8(cursor);
        value |= bit_field(byte, 0, BITS) << shift;
    }
    i64 size = (i64)(value >> 1);
    return value & 1 ? -size : size;
}

static i64 read_change_of_line(struct cursor *cursor, u64 form)
{
    if (form == FORM_NO_COLUMNS || form == FORM_LONG)
        return read_signed(cursor);
    return form > FORM_SAME_LINE && form < FORM_NO_COLUMNS ? (i64)form - FORM_SAME_LINE : 0;
}

u32 python_line_of_unit(struct span table, u32 first_line, u64 unit)
{
    struct cursor cursor = cursor_over(table.bytes, table.size, 0);
    i64 line = first_line;
    u64 units = 0;
    while (cursor_left(&cursor)) {
        u8 byte = cursor_u8(&cursor);
        if (!(byte & STARTS_ENTRY))
            continue; /* columns */
        u64 form = bit_field(byte, 3, 4);
        line += read_change_of_line(&cursor, form);
        units += bit_field(byte, 0, 3) + 1;
        if (units > unit)
            return form == FORM_NO_LOCATION || line < 0 || line > INT32_MAX ? 0 : (u32)line;
    }
    return 0;
}
