/* Where the wall time went, as text or as JSON. */
#pragma once

#include "base/io/output.h"
#include "base/notes.h"
#include "views/waits/summary.h"

/* Each list has at most `limit` entries, or all for 0. */
void waits_write_text(const struct wait_summary *summary, size_t limit, struct output *output);
void waits_write_json(const struct wait_summary *summary, const struct notes *notes, struct output *output);
