/* x86 through Zydis, spelled as compilers and objdump spell it. Any thread may call. */
#pragma once

#include "symbols/code/instructions.h"

MUST_CHECK struct error *disassemble_x86(struct disassembly *disassembly, bool is_64_bit, enum syntax syntax,
                                         struct span code, u64 address);
