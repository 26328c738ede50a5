/* Machine code as text, for x86 and AArch64, on any machine. Any thread may call. */
#pragma once

#include "symbols/code/instructions.h"

/* `machine` is ELF's number. Every byte ends up in exactly one instruction. */
MUST_CHECK struct error *disassemble(struct disassembly *disassembly, u16 machine, enum syntax syntax,
                                     struct span code, u64 address);
