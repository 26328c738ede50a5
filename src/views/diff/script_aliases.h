/* The name of a Python or JavaScript function holds its file's path, and in JavaScript also its line. Both
 * change between releases while the function stays the same. These aliases give such a function of an old
 * profile the name that it has in a new one. Zero has none. Any thread may read them once they are made. */
#pragma once

#include "profile/profile.h"

struct script_aliases {
    struct string_table old_names;
    struct text_list new_names; /* by the id of the old name */
};

/* A file that only the old profile has is paired with one of the same name that only the new has. Within a
 * file, a function whose line has changed is paired if no other has its name. What is ambiguous stays apart.
 */
void script_aliases_init(struct script_aliases *aliases, const struct code_table *old_code,
                         const struct code_table *new_code);
void script_aliases_deinit(struct script_aliases *aliases);

/* The alias of a function's name, or else the name. */
const char *script_alias(const struct script_aliases *aliases, const char *name);
