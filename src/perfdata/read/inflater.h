/* Turns a segment's compressed records into a temporary file of plain ones. One zstd stream runs through all
 * of them, and the records inside straddle them. Zero is an inflater that has seen none. */
#pragma once

#include "perfdata/record.h"

/* A stream may grow to this many times its size, after the first 64 MiB. Real ones reach a few hundred. */
enum { INFLATION_LIMIT = 2000 };

struct inflater {
    struct ZSTD_DCtx_s *stream;
    u8 *buffer;
    int fd; /* of the temporary file, once there is a stream */
    u64 bytes_in;
    u64 bytes_out;
};

/* Takes a COMPRESSED or COMPRESSED2 record. */
MUST_CHECK struct error *inflater_add(struct inflater *inflater, const struct record *record);
void inflater_deinit(struct inflater *inflater);
