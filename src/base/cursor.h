/* The one way through untrusted bytes. A read past the end yields zero, or nothing, and marks the cursor as
 * overrun where it stands, so a parser reads a whole structure and checks once. The cursor borrows its
 * bytes. Numbers are little-endian. */
#pragma once

#include "base/error.h"

struct span {
    const u8 *bytes;
    size_t size;
};

struct cursor {
    const u8 *next;
    const u8 *end;
    u64 end_offset; /* where `end` lies in the file, to name the place of a fault */
    bool overrun;
};

/* `offset` is where the bytes start in their file. */
static inline struct cursor cursor_over(const void *bytes, size_t size, u64 offset)
{
    const u8 *start = bytes ? bytes : (const void *)"";
    return (struct cursor){.next = start, .end = start + size, .end_offset = offset + size};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->next);
}

static inline u64 cursor_offset(const struct cursor *cursor)
{
    return cursor->end_offset - cursor_left(cursor);
}

static inline void cursor_mark_overrun(struct cursor *cursor)
{
    cursor->end_offset = cursor_offset(cursor);
    cursor->end = cursor->next;
    cursor->overrun = true;
}

/* The next `size` bytes, or NULL. */
static inline const u8 *cursor_take(struct cursor *cursor, u64 size)
{
    if (UNLIKELY(size > cursor_left(cursor))) {
        cursor_mark_overrun(cursor);
        return NULL;
    }
    const u8 *bytes = cursor->next;
    cursor->next += size;
    return bytes;
}

/* The next `count` items, or NULL. */
static inline const u8 *cursor_take_array(struct cursor *cursor, u64 count, u64 item_size)
{
    u64 size;
    return cursor_take(cursor, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

/* The next `size` bytes, or an empty span. */
static inline struct span cursor_span(struct cursor *cursor, u64 size)
{
    const u8 *bytes = cursor_take(cursor, size);
    return (struct span){bytes, bytes ? size : 0};
}

/* Takes the next `size` bytes as a cursor of their own. If they are not there, both are overrun. */
static inline struct cursor cursor_split(struct cursor *cursor, u64 size)
{
    u64 offset = cursor_offset(cursor);
    const u8 *bytes = cursor_take(cursor, size);
    return bytes ? cursor_over(bytes, size, offset) : *cursor;
}

static inline u8 cursor_u8(struct cursor *cursor)
{
    const u8 *bytes = cursor_take(cursor, sizeof(u8));
    return bytes ? *bytes : 0;
}

static inline u16 cursor_u16(struct cursor *cursor)
{
    const u8 *bytes = cursor_take(cursor, sizeof(u16));
    return bytes ? load_u16(bytes) : 0;
}

static inline u32 cursor_u32(struct cursor *cursor)
{
    const u8 *bytes = cursor_take(cursor, sizeof(u32));
    return bytes ? load_u32(bytes) : 0;
}

static inline u64 cursor_u64(struct cursor *cursor)
{
    const u8 *bytes = cursor_take(cursor, sizeof(u64));
    return bytes ? load_u64(bytes) : 0;
}

static inline double cursor_double(struct cursor *cursor)
{
    u64 bits = cursor_u64(cursor);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* LEB128, as in DWARF and protocol buffers. */
u64 cursor_uleb(struct cursor *cursor);
i64 cursor_sleb(struct cursor *cursor);

/* Text up to and with its NUL, borrowed. Without a NUL the cursor is overrun and the text is "". */
const char *cursor_text(struct cursor *cursor);

/* NULL, or if the cursor is overrun: "WHAT is cut short at offset 0x...". */
MUST_CHECK struct error *cursor_check(const struct cursor *cursor, const char *what);
