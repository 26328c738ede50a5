/* The line program of one unit of DWARF 2 to 5, run once into a compact table. libdw's table takes ten times
 * the memory, and several times as long to make. What is damaged yields fewer lines, never an error.
 *
 * Zero is the empty table. It borrows the sections. Not for use by two threads. */
#pragma once

#include "base/containers/vector.h"
#include "base/cursor.h"

struct line_sections {
    struct span lines;        /* .debug_line */
    struct span line_strings; /* .debug_line_str */
    struct span strings;      /* .debug_str */
};

/* It holds up to the address of the next. */
struct line_row {
    u64 address;
    u32 file;
    u32 line;
};

struct line_table {
    VECTOR(struct line_row) rows;
    VECTOR(struct line_sequence) sequences;
    VECTOR(struct line_file) files;
    const char *unit_folder; /* where the compiler ran, or NULL */
};

void line_table_init(struct line_table *table, const struct line_sections *sections, u64 offset,
                     const char *unit_folder);
void line_table_deinit(struct line_table *table);

/* The row that holds an address, or NULL. */
const struct line_row *line_table_find(const struct line_table *table, u64 address);

/* The path of a file by its number, which lasts as long as the table; or NULL. */
const char *line_table_path(struct line_table *table, u64 number);
