#include "base/cursor.h"

/* Reads the 7-bit groups, and says how many bits they held. Bits past the 64th are dropped. */
static u64 read_leb(struct cursor *cursor, unsigned *bits)
{
    u64 value = 0;
    u8 byte;
    *bits = 0;
    do {
        byte = cursor_u8(cursor);
        if (*bits < 64) {
            value |= (u64)(byte & 0x7f) << *bits;
            *bits += 7;
        }
    } while (byte & 0x80);
    return value;
}

u64 cursor_uleb(struct cursor *cursor)
{
    unsigned bits;
    return read_leb(cursor, &bits);
}

i64 cursor_sleb(struct cursor *cursor)
{
    unsigned bits;
    u64 value = read_leb(cursor, &bits);
    return (i64)(bits < 64 ? sign_extend(value, bits) : value);
}

const char *cursor_text(struct cursor *cursor)
{
    const u8 *nul = memchr(cursor->next, '\0', cursor_left(cursor));
    if (!nul) {
        cursor_mark_overrun(cursor);
        return "";
    }
    const char *text = (const char *)cursor->next;
    cursor->next = nul + 1;
    return text;
}

struct error *cursor_check(const struct cursor *cursor, const char *what)
{
    if (!cursor->overrun)
        return NULL;
    return error_new(ERROR_DAMAGED, "%s is cut short at offset %#llx", what, cursor_offset(cursor));
}
