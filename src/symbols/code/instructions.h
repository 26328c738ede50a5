/* Decoded instructions, as the decoder of each architecture leaves them. The caller owns the list. Not for
 * use by two threads. */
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

/* The text is copied. */
void disassembly_add(struct disassembly *disassembly, struct instruction instruction, const char *text);

/* The size is 1 or 4. */
void disassembly_add_undecodable(struct disassembly *disassembly, const u8 *bytes, u32 size, u64 address);
void disassembly_deinit(struct disassembly *disassembly);
