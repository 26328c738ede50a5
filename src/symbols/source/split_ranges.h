/* The lists of address ranges of a split unit. libdw reads them only for a unit whose file it has found by
 * itself. What is damaged yields fewer ranges, never an error. It borrows the sections. */
#pragma once

#include "base/cursor.h"

/* What a unit's lists lie in and refer to. */
struct range_context {
    u16 version;
    u8 address_size;
    u64 base;              /* the address of its skeleton */
    struct span addresses; /* its part of .debug_addr */
    struct span lists;     /* its .debug_rnglists.dwo; or before DWARF 5, its part of .debug_ranges */
};

struct range_reader {
    const struct range_context *context;
    struct cursor list;
    u64 base;
};

/* A list is named by its number in the unit's table, or by its offset. */
struct range_reader range_reader_at(const struct range_context *context, u64 name, bool is_number);

/* Gives the next range, and says whether there was one. */
bool range_reader_next(struct range_reader *reader, u64 *start, u64 *end);
