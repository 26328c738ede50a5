#include "base/io/packing.h"

#include <libdeflate.h>

void output_gzipped(struct output *output, const void *bytes, size_t size)
{
    enum { QUICKEST = 1 };
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(QUICKEST);
    if (!compressor)
        memory_exhausted();
    size_t room = libdeflate_gzip_compress_bound(compressor, size);
    char *place = output_reserve(output, room);
    output->size += libdeflate_gzip_compress(compressor, bytes, size, place, room);
    libdeflate_free_compressor(compressor);
}

void output_base64(struct output *output, const void *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t done = 0; done < size; done += 3) {
        u8 three[3] = {0};
        size_t count = MIN(size - done, sizeof three);
        memcpy(three, (const u8 *)bytes + done, count);
        u32 bits = (u32)three[0] << 16 | (u32)three[1] << 8 | three[2];
        for (size_t i = 0; i < 4; i++)
            output_char(output, i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
}
