/* The bytes of a function: from its file, a jitdump, or the memory of the running kernel. */
#pragma once

#include "base/io/output.h"
#include "symbols/binary.h"

/* Appends them, and gives ELF's number for their machine. */
MUST_CHECK struct error *binary_read_code(struct binary *binary, const struct symbol *symbol,
                                          struct output *code, u16 *machine);
