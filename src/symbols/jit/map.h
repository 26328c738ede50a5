/* A perf map, /tmp/perf-PID.map: lines of "START SIZE NAME", which say nothing of time. */
#pragma once

#include "base/cursor.h"
#include "symbols/symbol_table.h"

struct map_line {
    u64 start;
    u64 end;
    const char *name;
};

struct map_lines {
    VECTOR_OF(struct map_line);
};

/* Adds the lines that make sense. It cuts the text up, and the names borrow from it. */
void jit_map_read_lines(char *text, struct map_lines *lines);

/* For a map of which nobody knows how it grew: where two lines overlap, the later one wins. The table ends up
 * finished. */
void jit_map_parse(struct span text, struct symbol_table *table);
