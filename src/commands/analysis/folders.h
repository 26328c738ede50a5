/* Which recordings some paths stand for, where a path may be a folder of them. */
#pragma once

#include "base/notes.h"

/* Adds the path itself, unless it is a folder and not one recording, as perf record --threads makes. For such
 * a folder it adds the recordings in it, and notes what else is there. */
MUST_CHECK struct error *recordings_at(const char *path, struct text_list *files, struct notes *notes);

/* For each of the files, the place of the first that is the same file; for the caller to free. */
ALLOCATES u32 *first_places_of_files(const struct text_list *files);
