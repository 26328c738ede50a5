/* Small encodings for bytes that other programs read. */
#pragma once

#include "base/io/output.h"

/* Seven bits to a byte, the lowest first, as protocol buffers and LEB128 have it. */
static inline void output_varint(struct output *output, u64 value)
{
    enum { LONGEST = 10 };
    u8 *start = (u8 *)output_reserve(output, LONGEST);
    u8 *next = start;
    for (; value >= 0x80; value >>= 7)
        *next++ = (u8)(value | 0x80);
    *next++ = (u8)value;
    output->size += (size_t)(next - start);
}

void output_gzipped(struct output *output, const void *bytes, size_t size);
void output_base64(struct output *output, const void *bytes, size_t size);
