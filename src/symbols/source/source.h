/* Source lines and inlined calls, from a binary's DWARF. Only the units that are hit are ever read. Any
 * thread may ask. */
#pragma once

#include "symbols/binary.h"

/* A function that is at work at some address, and where in it. Texts last as long as the binary. */
struct source_call {
    const char *name; /* mangled; NULL for the real function, whose name is its symbol's */
    const char *file; /* NULL if it is not known */
    u32 line;
};

struct source_calls {
    VECTOR_OF(struct source_call);
};

/* Loads the binary, and opens its debug information. */
void binary_load_source(struct binary *binary);

/* Replaces `calls` by the inlined calls at an address, innermost first, and then the real function, which is
 * always there. Without `with_inlines` that has the innermost line. */
void source_look_up(struct binary *binary, u64 address, bool with_inlines, bool with_lines,
                    struct source_calls *calls);

/* The handle of libdw, for .debug_frame, to be used under the binary's source_lock; or NULL. */
struct Dwarf *source_dwarf(struct binary *binary);
void source_destroy(struct source *source);
