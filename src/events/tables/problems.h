/* What is wrong in vendors' tables: a file or an entry that cannot be used, and why. Each problem is kept
 * once. The list owns its texts, and zero is the empty list. Not for use by two threads. */
#pragma once

#include "base/containers/string_table.h"
#include "base/notes.h"

struct table_problem {
    char *file;
    char *entry;  /* the name of an event or a metric, or NULL */
    char *reason; /* a clause in lower case */
};

struct table_problems {
    VECTOR_OF(struct table_problem);
    struct string_table seen;
};

PRINTF(4)
void table_problems_add(struct table_problems *problems, const char *file, const char *entry,
                        const char *format, ...);

/* Adds the error's message and destroys it. Says whether there was an error. */
bool table_problems_take(struct table_problems *problems, const char *file, const char *entry,
                         struct error *error);

/* Adds a note for each of the first few, and one that counts the rest. */
void table_problems_to_notes(const struct table_problems *problems, struct notes *notes);
void table_problems_deinit(struct table_problems *problems);

/* "FILE: ENTRY: REASON", for the caller to free. */
ALLOCATES char *table_problem_text(const struct table_problem *problem);
