/* The names that a JIT compiler gives its code: a text file /tmp/perf-PID.map, or a jitdump. */
#pragma once

#include "base/cursor.h"
#include "symbols/symbol_table.h"

/* Lines of "START SIZE NAME". Where two overlap, the later one wins. The table ends up finished. */
void jit_map_parse(struct span text, struct symbol_table *table);

/* From `time` on, some addresses hold the code that lies at `offset` in the dump. */
struct jit_load {
    u64 time; /* by CLOCK_MONOTONIC, or 0 if the dump uses another clock */
    u64 address;
    u64 size;
    u64 offset;
};

struct jit_loads {
    VECTOR_OF(struct jit_load);
};

/* The symbols are at offsets in the dump and borrow from it. The loads end up in time order. A dump that is
 * cut short gives what it has. */
MUST_CHECK struct error *jit_dump_parse(struct span dump, struct symbol_table *table,
                                        struct jit_loads *loads);

bool jit_is_dump_path(const char *path);
