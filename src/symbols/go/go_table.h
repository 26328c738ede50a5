/* The table of functions that Go's runtime reads, .gopclntab, which stripping leaves in place: names, lines,
 * inlined calls and the sizes of frames. It has had four layouts, those of Go 1.2, 1.16, 1.18 and 1.20. What
 * is damaged yields less, never an error.
 *
 * It borrows the file, as do all its texts. Zero is empty. Once made it never changes, so any thread may ask.
 */
#pragma once

#include "symbols/source/source.h"
#include "symbols/symbol_table.h"

enum go_layout { GO_NO_TABLE, GO_1_2, GO_1_16, GO_1_18, GO_1_20 };

struct go_table {
    const struct elf_file *file;
    enum go_layout layout;
    u8 instruction_size;
    u8 pointer_size;
    size_t function_count;
    struct span index; /* the start of each function, and the offset of its record */
    struct span records;
    struct span names;
    struct span unit_files; /* the offsets of paths, in a run for each unit */
    struct span paths;
    struct span programs; /* each gives some value for every address of a function */
    u64 text_start;       /* from which the starts of functions count */
    u64 data_start;       /* from which their trees of inlined calls count */
    bool has_inlined_calls;
};

/* `address` is where the table lies in the file. Says whether there is one, and else leaves it empty. */
bool go_table_init(struct go_table *table, const struct elf_file *file, u64 address);

/* Since Go 1.18 inlined calls lie outside the table. This takes the address for their start, if they are
 * there, and says so. */
bool go_table_try_data_start(struct go_table *table, u64 address);

void go_table_add_symbols(const struct go_table *table, struct symbol_table *symbols);

/* As source_find_calls. There are none where the address is not in Go's code. */
void go_table_find_calls(const struct go_table *table, u64 address, bool with_inlines, bool with_lines,
                         struct source_calls *calls);

enum go_role {
    GO_NOT_KNOWN,
    GO_ORDINARY,
    GO_OUTERMOST, /* a goroutine, a thread or the scheduler starts in it */
    GO_SWITCHING, /* it calls on another stack than its caller's */
    GO_STAND_IN,  /* it never runs, but takes the place of such a one when C calls back */
    GO_INJECTED,  /* a signal handler has made it look as if the interrupted instruction had called it */
};

struct go_frame {
    enum go_role role;
    u32 size; /* how far the stack pointer has fallen since the function was entered */
};

struct go_frame go_table_frame_at(const struct go_table *table, u64 address);
