#include "symbols/code/aarch64_decoder.h"

#include "base/features.h"
#include "base/library.h"
#include "base/text.h"

#if HAVE_CAPSTONE
#include <capstone/capstone.h>
#endif

enum { INSTRUCTION_SIZE = 4 };

/* The branches with a fixed target: which bits tell each, and where its signed count of instructions lies. */
static const struct branch_encoding {
    u32 mask;
    u32 bits;
    unsigned distance_shift;
    unsigned distance_width;
    bool is_call;
} branch_encodings[] = {
    {0xfc000000, 0x94000000, 0, 26, true},  /* bl */
    {0xfc000000, 0x14000000, 0, 26, false}, /* b */
    {0xff000000, 0x54000000, 5, 19, false}, /* b.cond */
    {0x7e000000, 0x34000000, 5, 19, false}, /* cbz and cbnz */
    {0x7e000000, 0x36000000, 5, 14, false}, /* tbz and tbnz */
};

struct instruction aarch64_classify(u32 word, u64 address)
{
    struct instruction instruction = {.address = address, .size = INSTRUCTION_SIZE};
    for (size_t i = 0; i < COUNT_OF(branch_encodings); i++) {
        const struct branch_encoding *branch = &branch_encodings[i];
        if ((word & branch->mask) != branch->bits)
            continue;
        u64 distance = bit_field(word, branch->distance_shift, branch->distance_width);
        instruction.target = address + sign_extend(distance, branch->distance_width) * INSTRUCTION_SIZE;
        instruction.kind = branch->is_call ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
    }
    return instruction;
}

#if HAVE_CAPSTONE

#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#endif

/* Linked in, its tables would cost every start of cohort a millisecond or two. */
struct capstone {
    CAPSTONE_FUNCTIONS(LIBRARY_FUNCTION)
};

static void add_first_instruction(struct disassembly *disassembly, const struct capstone *capstone,
                                  csh handle, struct span code, u64 address)
{
    cs_insn *decoded;
    if (!capstone->cs_disasm(handle, code.bytes, code.size, address, 1, &decoded)) {
        u32 size = code.size < INSTRUCTION_SIZE ? 1 : INSTRUCTION_SIZE;
        disassembly_add_undecodable(disassembly, code.bytes, size, address);
        return;
    }
    AUTO_FREE char *text = text_format("%s %s", decoded->mnemonic, decoded->op_str);
    disassembly_add(disassembly, aarch64_classify(load_u32(code.bytes), address), text_trim(text));
    capstone->cs_free(decoded, 1);
}

struct error *disassemble_aarch64(struct disassembly *disassembly, struct span code, u64 address)
{
    struct capstone capstone;
    TRY(optional_part_load(OPTIONAL_CAPSTONE, &capstone, sizeof capstone));
    csh handle;
    if (capstone.cs_open(CS_ARCH_AARCH64, CS_MODE_LITTLE_ENDIAN, &handle) != CS_ERR_OK)
        return error_new(ERROR_MISSING_LIBRARY, "this capstone cannot read AArch64");
    for (size_t done = 0; done < code.size; done += vector_last(disassembly)->size) {
        struct span rest = {code.bytes + done, code.size - done};
        add_first_instruction(disassembly, &capstone, handle, rest, address + done);
    }
    capstone.cs_close(&handle);
    return NULL;
}

#else

struct error *disassemble_aarch64(struct disassembly *disassembly, struct span code, u64 address)
{
    return optional_part_require(OPTIONAL_CAPSTONE);
}

#endif
