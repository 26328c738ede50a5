/* Other names for some of a profile's binaries, under which they are compared with those of another profile.
 * Zero has none. Any thread may read it while none adds to it. */
#pragma once

#include "base/notes.h"
#include "profile/profile.h"
#include "views/diff/script_aliases.h"

struct binary_aliases {
    struct string_table names;
    struct text_list aliases; /* by the id of the name */
    struct script_aliases scripts;
};

/* Gives a binary that only the old profile has the name of one that only the new has, where they hold mostly
 * the same functions: libz.so.1.2 and libz.so.1.3, or app-before and app-after. With `joins_jit`, which is
 * for profiles of several runs, the JIT code of all processes on both sides gets one name. */
void binary_aliases_init(struct binary_aliases *aliases, const struct profile *old, const struct profile *new,
                         bool joins_jit, struct notes *notes);
void binary_aliases_deinit(struct binary_aliases *aliases);

/* The alias of a binary's name, or else the name. `aliases` may be NULL. */
const char *binary_alias(const struct binary_aliases *aliases, const char *name);

/* As code_function_title, with the alias of the binary or of the script's function. The caller frees it. */
ALLOCATES char *function_title_with_alias(const struct binary_aliases *aliases, const struct code_table *code,
                                          const struct function *function);
