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
    enum { GROUP_BYTES = 3, GROUP_DIGITS = 4, DIGIT_BITS = 6 };
    for (size_t done = 0; done < size; done += GROUP_BYTES) {
        u8 group[GROUP_BYTES] = {0};
        size_t count = MIN(size - done, sizeof group);
        memcpy(group, (const u8 *)bytes + done, count);
        u32 bits = (u32)group[0] << 16 | (u32)group[1] << 8 | group[2];
        for (unsigned i = 0; i < GROUP_DIGITS; i++) {
            u64 digit = bit_field(bits, (GROUP_DIGITS - 1 - i) * DIGIT_BITS, DIGIT_BITS);
            output_char(output, i <= count ? digits[digit] : '=');
        }
    }
}
