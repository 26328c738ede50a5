/* Puts live records in time order. A round is one visit to every ring buffer. Neighbouring rounds overlap in
 * time, so a record is let go once a round has followed the first that had anything as new. Zero, with a
 * schema, is the empty sorter. */
#pragma once

#include "base/io/output.h"
#include "perfdata/schema.h"

struct round_sorter {
    const struct schema *schema; /* borrowed */
    VECTOR(struct timed_record) waiting;
    struct output previous; /* the bytes of the last round */
    u64 newest;
};

/* Takes over a round's bytes, and passes on the records that are now safe. An empty round passes on all. In
 * exchange, `round` gets an emptied buffer to use again. */
MUST_CHECK struct error *round_sorter_add(struct round_sorter *sorter, struct output *round,
                                          struct record_sink sink);
void round_sorter_deinit(struct round_sorter *sorter);

/* Passes on the whole records in some bytes, as they come. */
MUST_CHECK struct error *records_visit(const struct output *bytes, struct record_sink sink);
