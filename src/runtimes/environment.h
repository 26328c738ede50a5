/* What makes the runtimes of other languages name the code that they run. */
#pragma once

#include "base/notes.h"

/* Adds "NAME=VALUE" for each variable that a command is to get, beside our own environment. What the user has
 * set there stays in force. Each is also told in `notes`, which may be NULL. */
void runtime_environment(struct text_list *assignments, bool reads_memory, struct notes *notes);
