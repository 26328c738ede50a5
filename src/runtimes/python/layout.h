/* Where each version of CPython keeps what a stack is made of, in a 64-bit build that has the GIL. All are
 * offsets in bytes. */
#pragma once

#include "symbols/cpython.h"

struct python_layout {
    u32 version;
    struct {
        u8 stack_size;
        u8 first_line;
        u8 local_count;
        u8 frame_slots; /* 0 where the size of a frame follows from the two counts */
        u8 bytecode;    /* which is also the size of the header */
    } code;
    struct {
        u8 code;
        u8 previous;
        u8 is_entry; /* the flag that C has called it; 0 from 3.12 on, which has none */
        u8 owner;
        u8 locals;
    } frame;
    u8 returns[2]; /* the opcodes RETURN_VALUE and RETURN_CONST, or the first twice */
    u8 ascii_text; /* where the characters of a string begin */
    u8 other_text;
};

/* What they all have in common. */
enum {
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    BYTES_DATA = 32,
    STRING_STATE = 32,
    CODE_FILE = 112,
    CODE_QUALIFIED_NAME = 128,
    CODE_LINE_TABLE = 136,
    FRAME_INSTRUCTION = 56,
    LARGEST_CODE_HEADER = 208,
    LARGEST_FRAME_HEADER = 80,
    CODE_UNIT = 2,
};

/* NULL for a version or a build that is not known. */
const struct python_layout *python_layout_of(const struct cpython *cpython);

/* The versions that are known, in words. */
#define KNOWN_PYTHONS "3.11 to 3.14"
