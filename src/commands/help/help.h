/* Finding a command by name, and describing it from its own tables. */
#pragma once

#include "commands/command.h"

/* The command whose name is this one's and then the word, as "stat record"; or NULL. */
const struct command *command_below(const struct command *command, const char *word);

/* Finds the command that the first one or two of the NULL-ended words name, and steps past them. */
MUST_CHECK struct error *command_find(char ***words, const struct command **command);

/* Writes to standard output: about one command, or for NULL about them all. */
MUST_CHECK struct error *print_help(const struct command *command);
