/* Source lines and inlined calls, from one file's DWARF. A unit is read only once an address in it is asked
 * for. It borrows the file. Not for use by two threads: a binary keeps its own under a lock. */
#pragma once

#include "symbols/elf/elf_file.h"

/* A function that is at work at some address, and where in it. Texts last as long as the source. */
struct source_call {
    const char *name; /* mangled; NULL for the real function, whose name is its symbol's */
    const char *file; /* NULL if it is not known */
    u32 line;
};

struct source_calls {
    VECTOR_OF(struct source_call);
};

struct source;

/* In a file without DWARF nothing is found. */
struct source *source_create(const struct elf_file *file);
void source_destroy(struct source *source);
DEFINE_AUTO(source)

/* Replaces `calls` by the inlined calls at an address, innermost first, and then the real function. Without
 * `with_inlines` that has the innermost line. There are none if the file has changed. */
void source_find_calls(struct source *source, u64 address, bool with_inlines, bool with_lines,
                       struct source_calls *calls);

/* The handle of libdw, for .debug_frame; or NULL. */
struct Dwarf *source_dwarf(const struct source *source);
