/* The border between a caller's program and cohort's code, which assumes the C locale, and that no
 * allocation fails. Any thread may call. */
#pragma once

#include "base/containers/arena.h"
#include "base/notes.h"
#include "library/cohort.h"

/* Runs the work, and says whether it got to its end. If memory runs out, the work is dropped where it stands:
 * what it had taken stays taken, and what it was changing must not be used again. It keeps errno. */
bool guard_survives(void (*work)(void *argument), void *argument);

/* The same for work that can fail, in the C locale and with no cancellation of the thread. */
MUST_CHECK struct cohort_error *guard_run(struct error *(*work)(void *argument), void *argument);

/* It needs no memory, and cohort_error_free leaves it alone. */
struct cohort_error *public_error_of_memory(void);
bool public_error_is_of_memory(const struct cohort_error *error);

/* For a function whose last argument, through which it gives what it makes, is NULL. */
struct cohort_error *public_error_of_no_place(void);

/* Ends in NULL. */
const struct cohort_note *const *public_notes(struct arena *arena, const struct notes *notes);

/* NULL stays NULL. */
static inline const char *public_text(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

/* Room for a list of so many pointers, and the NULL after them. */
static inline void *public_list(struct arena *arena, size_t count)
{
    return arena_zeroed(arena, (count + 1) * sizeof(void *));
}
