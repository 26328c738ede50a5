/* Manual pages, made from the same tables as --help. */
#pragma once

#include "base/io/output.h"
#include "commands/command.h"

/* In roff: the page of one command, or for NULL that of cohort itself. */
void manual_write(const struct command *command, struct output *output);
