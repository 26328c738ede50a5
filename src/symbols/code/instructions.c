#include "symbols/code/instructions.h"

void disassembly_add(struct disassembly *disassembly, struct instruction instruction, const char *text)
{
    instruction.text = arena_copy(&disassembly->texts, text, strlen(text));
    vector_push(disassembly, instruction);
}

void disassembly_add_undecodable(struct disassembly *disassembly, const u8 *bytes, u32 size, u64 address)
{
    u32 value = size == sizeof(u32) ? load_u32(bytes) : bytes[0];
    int digits = 2 * (int)size;
    AUTO_FREE char *text = text_format("(cannot be decoded: 0x%0*x)", digits, value);
    struct instruction instruction = {.address = address, .size = size, .kind = INSTRUCTION_UNDECODABLE};
    disassembly_add(disassembly, instruction, text);
}

void disassembly_deinit(struct disassembly *disassembly)
{
    vector_deinit(disassembly);
    arena_deinit(&disassembly->texts);
}
