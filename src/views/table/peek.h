/* Functions with their callers and their callees, as pprof's peek has them. The row of a caller or a callee
 * holds only the samples that passed through that call. A sample counts once for each different call in its
 * stack, however often recursion repeats the call, and no function is its own caller.
 *
 * An inlined call is a call like any other. So here a sample is the own of the innermost frame of its stack,
 * even an inlined one, and the own samples of a call are those of the function that it calls.
 *
 * A peek borrows the table. */
#pragma once

#include "views/table/outline.h"

struct peek {
    struct outline outline; /* for each function: its callers, itself, and its callees */
    struct arena storage;
};

/* Has a section for each row of the table that is of one of the functions. The table must have children, and
 * the symbol among its keys. */
void peek_init(struct peek *peek, struct table *table, const struct id_list *functions);
void peek_deinit(struct peek *peek);

/* A row's share of all the samples of its section's function, from 0 to 100. */
static inline double peek_percent(const struct row *row, const struct row_place *place, size_t member)
{
    u64 whole = place->whole[member].period;
    return whole ? 100.0 * (double)row->children[member].period / (double)whole : 0;
}
