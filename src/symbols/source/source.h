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

struct binary;
struct source;

/* `file` is the binary's own, or its debug file. In one without DWARF nothing is found. */
struct source *source_create(const struct binary *binary, const struct elf_file *file);
void source_destroy(struct source *source);
DEFINE_AUTO(source)

/* Replaces `calls` by the inlined calls at an address, innermost first, and then the real function. Without
 * `with_inlines` that has the innermost line. There are none if the file has changed. */
void source_find_calls(struct source *source, u64 address, bool with_inlines, bool with_lines,
                       struct source_calls *calls);

/* The handle of libdw, for .debug_frame; or NULL. */
struct Dwarf *source_dwarf(const struct source *source);

/* A further file from which some of the DWARF has been read. */
struct debug_part {
    const struct elf_file *file;
    char *key; /* by which it is enclosed */
};

struct debug_parts {
    VECTOR_OF(struct debug_part);
};

/* Those that the addresses so far have needed. The files stay the source's. */
void debug_parts_init(struct debug_parts *parts, const struct source *source);
void debug_parts_deinit(struct debug_parts *parts);

/* The path of one that they needed and that was not found; or NULL. */
const char *source_missing_part(const struct source *source);
