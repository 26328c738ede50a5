/* The lists that perf gives to scripts and to its own completion. */
#pragma once

#include "commands/command.h"

/* Whether the word is --list-cmds or --list-opts. */
bool asks_for_list(const char *word);

/* Prints on one line what that word asks for: the commands below a command, or its long options. For NULL,
 * those of cohort itself. */
MUST_CHECK struct error *print_list(const struct command *command, const char *word);
