/* The source lines that a jitdump gives one piece of code. */
#pragma once

#include "base/containers/string_table.h"
#include "symbols/jit/dump.h"

struct jit_line {
    u64 offset;       /* from which it holds */
    const char *file; /* NULL if it is not known */
    u32 line;
};

struct jit_lines {
    VECTOR_OF(struct jit_line);
};

/* Adds the rows of a record in order, for a load whose code is at `offset`. The files' names go into `texts`.
 */
void jit_lines_add(struct jit_lines *lines, const struct dump_record *rows, const struct dump_record *load,
                   u64 offset, struct string_table *texts);
