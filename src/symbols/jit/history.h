/* What a process wrote into its perf map and its jitdump, and when: the form in which a recording encloses
 * them. docs/formats.md describes it. Times are those of the recording's samples. */
#pragma once

#include "base/containers/vector.h"
#include "base/cursor.h"
#include "base/io/output.h"

/* Recordings hold these bits, and those of the next. */
enum jit_piece_flag {
    PIECE_IS_OF_DUMP = 1,
    PIECE_STARTS_FILE = 2,
    PIECE_REPLACES_MAP = 4, /* the lines before it no longer count */
    PIECE_IS_UNTIMED = 8,   /* the samples' clock could not be read, so it counts from the start */
};

enum jit_history_flag {
    HISTORY_AWAITS_MAP = 1, /* the process lived on, and had written no map during the recording */
    HISTORY_HAD_STALE_MAP = 2,
};

/* Whole lines or records, by which a file had grown between two looks. */
struct jit_piece {
    u32 flags;
    u64 earliest;    /* the look before */
    u64 latest;      /* the last write */
    u64 clock_shift; /* added to the process's CLOCK_MONOTONIC, it gives the samples' time */
    struct span bytes;
};

struct jit_history {
    VECTOR_OF(struct jit_piece); /* their bytes are borrowed */
    u32 flags;
    u64 end_date; /* of the last look, in nanoseconds since 1970 */
};

void jit_history_write(const struct jit_history *history, struct output *output);
MUST_CHECK struct error *jit_history_read(struct span bytes, struct jit_history *history);
