/* What the user should know although the work goes on: a fallback taken, data skipped, a binary missing.
 * Lower layers add notes and a command shows them. Each text is kept once. Not for use by two threads. */
#pragma once

#include "base/text.h"

struct notes {
    struct text_list texts;
    size_t shown; /* how many of them a command has printed so far */
};

/* A note is one or more whole sentences on one line. Adding to NULL drops it. */
PRINTF(2) void notes_add(struct notes *notes, const char *format, ...);
void notes_deinit(struct notes *notes);
