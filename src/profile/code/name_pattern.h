/* The regular expressions that a user has given to one option, to be held against the names of functions.
 * NULL is the pattern that matches nothing. Any thread may match while none adds to it. */
#pragma once

#include "profile/code/code_table.h"

struct name_pattern;

/* Adds a POSIX extended regular expression as an alternative, and creates the pattern if it is NULL. */
MUST_CHECK struct error *name_pattern_add(struct name_pattern **pattern, const char *expression);
void name_pattern_destroy(struct name_pattern *pattern);
DEFINE_AUTO(name_pattern)

/* Whether it matches any part of the function's name, or of its title. This is slow, so callers keep the
 * answer. */
bool name_pattern_matches(struct name_pattern *pattern, const struct code_table *code, u32 function);

/* Adds a note for each expression that has matched nothing so far. */
void name_pattern_explain(const struct name_pattern *pattern, const char *option, struct notes *notes);
