/* Fills a code table. Each location is looked up in its binary once, however many samples and processes share
 * it. It borrows the locations, which may go on growing. Not for use by two threads. */
#pragma once

#include "profile/code/code_table.h"
#include "symbols/source/source.h"

struct symbolizer {
    struct code_table code;
    struct id_map function_index;
    struct id_map frame_index;
    struct id_map located_frame_index; /* by the frame of a line and a location: its copy for that location */
    struct source_calls calls;
    VECTOR(bool) is_hidden; /* by function */
};

void symbolizer_init(struct symbolizer *symbolizer, const struct location_table *locations,
                     struct naming naming);
void symbolizer_deinit(struct symbolizer *symbolizer);

/* Looks up the locations that have come since the last call. Where those are many, other cores help. */
void symbolizer_catch_up(struct symbolizer *symbolizer);

/* The same for locations that will not grow again, which lets the cores share more of the work. */
void symbolizer_look_up_all(struct symbolizer *symbolizer);

/* Adds the frames for code_cut_frame, unless it has. */
void symbolizer_add_cut_frames(struct symbolizer *symbolizer);

/* Forgets all that it has looked up, as some binary's symbols have changed. */
void symbolizer_forget(struct symbolizer *symbolizer);

/* The name of a function with no symbol, as perf writes the offset of such code. */
const char *name_by_offset(struct arena *names, u64 offset);
