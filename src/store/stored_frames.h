/* The table `frames`: places in the code by their names, as rows and back. A frame is a function of a binary
 * with the calls that were inlined at one place, and has the same id in every build and on every machine. */
#pragma once

#include "profile/code/code_table.h"
#include "store/rows.h"
#include "symbols/binary_set.h"

/* Zero has written none. */
struct frame_writer {
    struct id_map written;
    struct output identity;
};

void frame_writer_deinit(struct frame_writer *writer);

/* Returns the id of a location's frame, and appends its row if it is new. The table's names must be mangled.
 * `time` is in seconds since 1970. */
u64 frame_writer_add(struct frame_writer *writer, const struct code_table *code, u32 location, u32 time,
                     struct output *rows);

/* What is asked for, grouped by frame. */
#define STORED_FRAME_COLUMNS                                                                       \
    "frame, any(binary), any(kind), any(mode), any(symbol), any(start), any(inlined), min(path), " \
    "max(problem)"

/* Adds the frame's names to the binaries, and returns its location there. */
struct location stored_frame_take_row(struct binary_set *binaries, struct cursor *row, u64 *id);
