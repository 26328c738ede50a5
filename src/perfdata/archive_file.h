/* The layout of an archive: a recording, unchanged; a list of enclosures; and a trailer that says where the
 * recording ends. Everything is the caller's, and nothing is shared between threads. */
#pragma once

#include "perfdata/recording.h"

/* Enclosures go between these two. */
void archive_begin(struct output *output, const struct recording *recording);
void archive_end(struct output *output, const struct recording *recording);

/* Tells a recording's own bytes from what an archive has added to them. */
MUST_CHECK struct error *archive_split(struct recording *recording);
