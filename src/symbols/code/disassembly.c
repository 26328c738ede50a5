#include "symbols/code/disassembly.h"

#include "base/library.h"
#include "base/text.h"

#include <capstone/capstone.h>
#include <elf.h>

void disassembly_add(struct disassembly *disassembly, struct instruction instruction, const char *text)
{
    instruction.text = arena_copy(&disassembly->texts, text, strlen(text));
    vector_push(disassembly, instruction);
}

void disassembly_add_undecodable(struct disassembly *disassembly, const u8 *bytes, u32 size, u64 address)
{
    AUTO_FREE char *text = text_format("(cannot be decoded: 0x%0*x)", 2 * (int)size,
                                       size == sizeof(u32) ? load_u32(bytes) : *bytes);
    disassembly_add(disassembly, (struct instruction){address, size, INSTRUCTION_UNDECODABLE, 0, NULL}, text);
}

static struct instruction classify_aarch64(u32 word, u64 address)
{
    /* The branches with a fixed target: which bits tell each, and where its signed count of words lies. */
    static const struct {
        u32 mask, bits, shift, width;
    } branches[] = {{0x7c000000, 0x14000000, 0, 26},
                    {0xff000000, 0x54000000, 5, 19},
                    {0x7e000000, 0x34000000, 5, 19},
                    {0x7e000000, 0x36000000, 5, 14}};
    struct instruction instruction = {.address = address, .size = sizeof word};
    for (size_t i = 0; i < COUNT_OF(branches); i++) {
        if ((word & branches[i].mask) != branches[i].bits)
            continue;
        u64 sign = BIT(branches[i].width - 1), words = word >> branches[i].shift & (2 * sign - 1);
        instruction.target = address + ((words ^ sign) - sign) * sizeof word;
        instruction.kind = i == 0 && word >> 31 ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
    }
    return instruction;
}

/* Its tables would cost every start of cohort a millisecond or two. */
struct capstone {
    LIBRARY_FUNCTION(cs_open);
    LIBRARY_FUNCTION(cs_disasm);
    LIBRARY_FUNCTION(cs_free);
    LIBRARY_FUNCTION(cs_close);
};

static struct error *disassemble_aarch64(struct disassembly *disassembly, struct span code, u64 address)
{
    struct capstone capstone;
    AUTO_FREE char *library = text_format("libcapstone.so.%d", CS_API_MAJOR);
    TRY(library_load(library, "cs_open cs_disasm cs_free cs_close", &capstone, sizeof capstone));
    csh handle;
    if (capstone.cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle) != CS_ERR_OK)
        return error_new(ERROR_MISSING_LIBRARY, "this capstone cannot read AArch64");
    for (size_t done = 0; done < code.size; done += vector_last(disassembly)->size) {
        cs_insn *decoded;
        if (!capstone.cs_disasm(handle, code.bytes + done, code.size - done, address + done, 1, &decoded)) {
            disassembly_add_undecodable(disassembly, code.bytes + done,
                                        code.size - done < sizeof(u32) ? 1 : sizeof(u32), address + done);
            continue;
        }
        AUTO_FREE char *text = text_format("%s %s", decoded->mnemonic, decoded->op_str);
        disassembly_add(disassembly, classify_aarch64(load_u32(code.bytes + done), address + done),
                        text_trim(text));
        capstone.cs_free(decoded, 1);
    }
    capstone.cs_close(&handle);
    return NULL;
}

struct error *disassemble(struct disassembly *disassembly, u16 machine, enum syntax syntax, struct span code,
                          u64 address)
{
    if (machine == EM_AARCH64)
        return disassemble_aarch64(disassembly, code, address);
    if (machine != EM_X86_64 && machine != EM_386)
        return error_new(ERROR_UNSUPPORTED_ARCHITECTURE, "cohort reads the code of x86 and AArch64 only");
    disassemble_x86(disassembly, machine == EM_X86_64, syntax, code, address);
    return NULL;
}

void disassembly_deinit(struct disassembly *disassembly)
{
    vector_deinit(disassembly);
    arena_deinit(&disassembly->texts);
}
