/* Machine code as text: x86 through Zydis, and AArch64 through capstone, on any machine. */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vector.h"
#include "base/cursor.h"

enum syntax { SYNTAX_ATT, SYNTAX_INTEL };

struct instruction {
    u64 address;
    u32 size;
    enum { INSTRUCTION_PLAIN, INSTRUCTION_JUMP, INSTRUCTION_CALL, INSTRUCTION_UNDECODABLE } kind;
    u64 target; /* where it goes or what it refers to, if that is fixed; or 0 */
    const char *text;
};

/* Zero is empty. */
struct disassembly {
    VECTOR_OF(struct instruction);
    struct arena texts;
};

/* `machine` is ELF's number. Every byte ends up in exactly one instruction. */
MUST_CHECK struct error *disassemble(struct disassembly *disassembly, u16 machine, enum syntax syntax,
                                     struct span code, u64 address);
void disassembly_deinit(struct disassembly *disassembly);

/* Between disassembly.c and disassembly_x86.c. */
void disassembly_add(struct disassembly *disassembly, struct instruction instruction, const char *text);
void disassembly_add_undecodable(struct disassembly *disassembly, const u8 *bytes, u32 size, u64 address);
void disassemble_x86(struct disassembly *disassembly, bool is_wide, enum syntax syntax, struct span code,
                     u64 address);
