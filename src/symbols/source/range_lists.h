/* The lists of address ranges that entries of DWARF refer to. What is damaged yields fewer ranges, never an
 * error. It borrows the sections. */
#pragma once

#include "base/cursor.h"

/* What a unit's lists lie in and refer to. */
struct range_context {
    u16 version;
    u8 address_size;
    u64 base;              /* its own address, or that of its skeleton */
    struct span addresses; /* its part of .debug_addr */
    struct span lists;     /* its .debug_rnglists; or before DWARF 5, its part of .debug_ranges */
    u64 table;             /* where its table of numbered lists has its header in those */
};

/* One of the unit's numbered addresses; or 0. */
u64 range_context_address(const struct range_context *context, u64 number);

struct range_reader {
    const struct range_context *context;
    struct cursor list;
    u64 base;
};

/* A list is named by its number in the unit's table, or by its offset. */
struct range_reader range_reader_at(const struct range_context *context, u64 name, bool is_number);

/* Gives the next range, and says whether there was one. */
bool range_reader_next(struct range_reader *reader, u64 *start, u64 *end);
