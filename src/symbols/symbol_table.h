/* The named ranges of one binary. Zero is the empty table. Once finished it never changes, so any thread may
 * search it. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vector.h"

/* Of several names for one address, the one with the highest binding is kept. */
enum symbol_binding { BINDING_WEAK, BINDING_LOCAL, BINDING_GLOBAL };

struct symbol {
    u64 start;
    const char *name; /* mangled; borrowed from a file, or from the table's `names` */
    u32 size;         /* 0 while the table is being filled means "up to the next symbol" */
    u8 binding;
    bool is_dynamic; /* so that a full table, if there is one, has it too */
    bool has_guessed_size;
};

/* Cuts the addresses of a large table into equal steps, so that a search starts near its goal. */
struct symbol_guide {
    u32 *symbols_before; /* by step, and one more for the end; or NULL */
    size_t step_count;
    unsigned step_bits;
};

struct symbol_table {
    VECTOR_OF(struct symbol);
    struct symbol_guide guide;
    struct arena names;
    bool is_borrowed; /* it is a view of a finished table that another owns */
};

static inline void symbol_table_add(struct symbol_table *table, u64 start, u64 size, const char *name,
                                    enum symbol_binding binding)
{
    vector_push(
        table, (struct symbol){
                   .start = start, .name = name, .size = (u32)MIN(size, UINT32_MAX), .binding = (u8)binding});
}

/* Sorts, gives symbols of no size their extent, and keeps the one name of each address that perf would. */
void symbol_table_finish(struct symbol_table *table);

/* Makes searches quicker in a finished table of its own, to which nothing more will be added. */
void symbol_table_add_guide(struct symbol_table *table);

/* The symbol that holds an address, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, u64 address);

/* Addresses or offsets, from `start` to just before `end`. */
struct stretch {
    u64 start;
    u64 end;
};

/* The addresses around one, up to the nearest places where a symbol starts or ends. */
struct stretch symbol_table_stretch(const struct symbol_table *table, u64 address);

void symbol_table_deinit(struct symbol_table *table);
