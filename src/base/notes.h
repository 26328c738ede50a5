/* What the user should know although the work goes on: a fallback taken, data skipped, a binary missing.
 * Lower layers add notes and a command shows them. Each text is kept once. Not for use by two threads. */
#pragma once

#include "base/text.h"

struct note {
    enum note_code code;
    char *text; /* one or more whole sentences on one line */
};

struct notes {
    VECTOR_OF(struct note);
    size_t shown; /* how many of them a command has printed so far */
};

/* Adding to NULL drops it. */
PRINTF(3) void notes_add(struct notes *notes, enum note_code code, const char *format, ...);
void notes_add_all(struct notes *notes, const struct notes *more);
void notes_deinit(struct notes *notes);
