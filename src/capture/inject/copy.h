/* Writes a recording anew, as a file or a pipe, in time order and uncompressed, with build ids and mappings
 * added. Everything is the caller's. */
#pragma once

#include "capture/inject/jit_mappings.h"

/* An error for a recording that a copy would not be true to. */
MUST_CHECK struct error *copy_check(const struct recording *recording);

/* The table takes the place of the recording's own. This finishes the writer. */
MUST_CHECK struct error *copy_write(const struct recording *recording, const struct build_id_table *build_ids,
                                    struct jit_mappings *mappings, struct writer *writer);
