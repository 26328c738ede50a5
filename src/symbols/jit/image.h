/* One compilation of JIT code as an ELF file, with its name, lines and unwind tables, for the tools that know
 * code only from files. Its addresses are its offsets. */
#pragma once

#include "base/build_id.h"
#include "symbols/jit/code.h"

/* What a mapping of the file needs. */
struct jit_image {
    struct build_id build_id; /* a hash of what is in it */
    u64 code_offset;
    u64 mapped_size;
};

/* Writes the part at an offset of `code`, which must have come from a jitdump. */
MUST_CHECK struct error *jit_image_write(const struct jit_code *code, u64 offset, const char *path,
                                         struct jit_image *image);
