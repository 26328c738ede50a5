/* Libraries that few runs need, and that would slow every start if they were linked. Once loaded, they stay.
 */
#pragma once

#include "base/error.h"

/* A member of a table of functions, typed by the library's own header. */
#define LIBRARY_FUNCTION(name) __typeof__(name) *name;

/* Fills a struct of such members. `names` has theirs in the same order, with spaces between. Without a
 * table it only checks that they are there. */
MUST_CHECK struct error *library_load(const char *file, const char *names, void *table, size_t table_size);
