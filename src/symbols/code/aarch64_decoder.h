/* AArch64 through capstone, which is loaded when it is first needed. Any thread may call. */
#pragma once

#include "symbols/code/instructions.h"

MUST_CHECK struct error *disassemble_aarch64(struct disassembly *disassembly, struct span code, u64 address);

/* Whether it is a branch to a fixed place, and where to. It has no text, and needs no capstone. */
struct instruction aarch64_classify(u32 word, u64 address);
