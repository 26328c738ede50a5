/* The unwind table that a jitdump gives one piece of code, in the form in which libdw reads one. */
#pragma once

#include "base/io/output.h"
#include "symbols/jit/code.h"

/* Writes an ELF file that has only that .eh_frame, and in which the code's address is 0. */
void jit_write_unwind_table(const struct jit_part *part, u16 machine, struct output *image);
