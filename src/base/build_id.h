/* The note that tells one build of a binary from every other. */
#pragma once

#include "base/integers.h"

enum { BUILD_ID_MAX_SIZE = 20 };

/* A size of 0 means that it is not known. Bytes past the size are zero. */
struct build_id {
    u8 bytes[BUILD_ID_MAX_SIZE];
    u8 size;
};

struct build_id_text {
    char text[2 * BUILD_ID_MAX_SIZE + 1];
};

/* A longer id is cut to the 20 bytes that perf.data has room for. */
struct build_id build_id_from(const void *bytes, size_t size);

/* Looks through ELF notes, such as a PT_NOTE segment or /sys/kernel/notes. */
struct build_id build_id_from_notes(const void *notes, size_t size);

/* Whether both are known and equal. Old recordings pad short ids with zeros, so sizes may differ. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);

struct build_id_text build_id_format(const struct build_id *id);

/* From as many pairs of hexadecimal digits as the text starts with. */
struct build_id build_id_parse(const char *text);
