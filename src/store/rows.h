/* ClickHouse's RowBinary format, in which rows go both ways: each column's value in turn, with numbers
 * little-endian, and texts and arrays after their length. So no value that is sent is ever part of a query.
 */
#pragma once

#include "base/io/packing.h"
#include "base/text.h"
#include "perfdata/write/encode.h"

enum { SECONDS_PER_DAY = 86400 };

static inline void put_u8(struct output *row, u8 value)
{
    output_bytes(row, &value, sizeof value);
}

static inline void put_double(struct output *row, double value)
{
    output_bytes(row, &value, sizeof value);
}

static inline void put_string_bytes(struct output *row, const void *bytes, size_t size)
{
    output_varint(row, size);
    output_bytes(row, bytes, size);
}

/* NULL is the empty text. */
static inline void put_string(struct output *row, const char *text)
{
    put_string_bytes(row, text, text ? strlen(text) : 0);
}

/* A Date, from seconds since 1970. */
static inline void put_day(struct output *row, u32 time)
{
    put_u16(row, (u16)(time / SECONDS_PER_DAY));
}

static inline struct span take_string(struct cursor *row)
{
    return cursor_span(row, cursor_uleb(row));
}

/* For the caller to free. */
static inline ALLOCATES char *take_text(struct cursor *row)
{
    struct span text = take_string(row);
    return memory_copy(text.bytes, text.size);
}

static inline void take_texts(struct cursor *row, struct text_list *texts)
{
    for (u64 count = cursor_uleb(row); count && !row->overrun; count--)
        vector_push(texts, take_text(row));
}

/* An Array(UInt64). */
static inline struct words take_numbers(struct cursor *row)
{
    u64 count = cursor_uleb(row);
    const u8 *bytes = cursor_take_array(row, count, sizeof(u64));
    return (struct words){bytes, bytes ? count : 0};
}
