/* The records of a jitdump, as the kernel's specification lays them out. What is read borrows from the bytes.
 */
#pragma once

#include "base/cursor.h"

struct dump_header {
    u16 machine;        /* ELF's number for it */
    u64 time;           /* by the clock of the records, or with some compilers the date */
    bool counts_cycles; /* its times are those of the CPU's counter, and not of CLOCK_MONOTONIC */
};

/* Leaves the cursor at the first record. */
MUST_CHECK struct error *dump_take_header(struct cursor *cursor, struct dump_header *header);

enum dump_record_kind { DUMP_LOAD = 0, DUMP_MOVE = 1, DUMP_LINES = 2, DUMP_UNWINDING = 4 };

/* The lines and the unwind table come before the load that they are of. */
struct dump_record {
    u32 kind;
    u64 time;
    u64 address;       /* of the code; for a move, the new one */
    u64 number;        /* that the compiler gave the code of a load or a move; the count of rows */
    const char *name;  /* of a load */
    struct span bytes; /* the code, the rows of lines, or the .eh_frame */
    struct span index; /* the .eh_frame_hdr */
    bool is_mapped;    /* the compiler has left room for both after the code */
};

/* False, with the cursor where it was, if no whole record follows. One that is damaged has no bytes. */
bool dump_take_record(struct cursor *cursor, struct dump_record *record);

bool jit_is_dump_path(const char *path);
