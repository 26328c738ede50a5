/* Finds the files that a command is going to run, as the kernel and the dynamic loader would, without running
 * anything. Paths are canonical, and the caller frees them. Any thread may call. */
#pragma once

#include "symbols/elf/elf_file.h"

/* By PATH, unless the name has a slash; for a script, its interpreter. NULL if there is none. */
char *loader_find_program(const char *name);

/* By the name under which `user`, which may be NULL, would ask for it. NULL if there is none. */
char *loader_find_library(const char *name, const struct elf_file *user);

/* Adds the libraries that the last file of the list needs, and those that they need, in the order in which
 * the loader searches them for a symbol. */
void loader_add_needed(struct text_list *paths);
