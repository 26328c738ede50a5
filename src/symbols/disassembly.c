#include "symbols/disassembly.h"

#include "base/library.h"
#include "base/text.h"

#include <Zydis/Zydis.h>
#include <capstone/capstone.h>
#include <elf.h>

static void add(struct disassembly *disassembly, struct instruction instruction, const char *text)
{
    instruction.text = arena_copy(&disassembly->texts, text, strlen(text));
    vector_push(disassembly, instruction);
}

static void add_undecodable(struct disassembly *disassembly, const u8 *bytes, u32 size, u64 address)
{
    AUTO_FREE char *text = text_format("(cannot be decoded: 0x%0*x)", 2 * (int)size,
                                       size == sizeof(u32) ? load_u32(bytes) : *bytes);
    add(disassembly, (struct instruction){address, size, INSTRUCTION_UNDECODABLE, 0, NULL}, text);
}

static struct instruction classify_x86(const ZydisDecodedInstruction *decoded,
                                       const ZydisDecodedOperand *operands, u64 address)
{
    struct instruction instruction = {.address = address, .size = decoded->length};
    for (size_t i = 0; i < decoded->operand_count_visible; i++) {
        bool is_direct = operands[i].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[i].imm.is_relative;
        ZyanU64 target;
        if ((is_direct ||
             (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY && operands[i].mem.base == ZYDIS_REGISTER_RIP)) &&
            ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(decoded, &operands[i], address, &target)))
            instruction.target = target;
        if (is_direct)
            instruction.kind =
                decoded->meta.category == ZYDIS_CATEGORY_CALL ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
    }
    return instruction;
}

/* Zydis names conditions after the flags, as in jnbe. Compilers and objdump say ja, and that is what people
 * know. */
static void respell_condition(char *text)
{
    static const char *const stems[] = {"j", "set", "cmov"};
    static const char *const conditions[][2] = {{"z ", "e "},   {"nz ", "ne "}, {"nbe ", "a "},
                                                {"nb ", "ae "}, {"nle ", "g "}, {"nl ", "ge "}};
    for (size_t stem = 0; stem < COUNT_OF(stems); stem++) {
        char *condition = (char *)text_after(text, stems[stem]);
        for (size_t i = 0; condition && i < COUNT_OF(conditions); i++) {
            const char *operands = text_after(condition, conditions[i][0]);
            if (operands)
                memmove(mempcpy(condition, conditions[i][1], strlen(conditions[i][1])), operands,
                        strlen(operands) + 1);
        }
    }
}

/* In AT&T syntax Zydis adds the size of a memory operand even where a vector register says it. */
static void drop_vector_suffix(char *text, ZydisMnemonic mnemonic)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    char *suffix = (char *)text_after(text, name);
    if (suffix && *suffix && suffix[1] == ' ' && strstr(suffix, "mm") && !strstr(name, "cvt"))
        memmove(suffix, suffix + 1, strlen(suffix));
}

static void disassemble_x86(struct disassembly *disassembly, bool is_wide, enum syntax syntax,
                            struct span code, u64 address)
{
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecoderInit(&decoder, is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    ZydisFormatterInit(&formatter,
                       syntax == SYNTAX_INTEL ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    static const ZydisFormatterProperty paddings[] = {
        ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING};
    for (size_t i = 0; i < COUNT_OF(paddings); i++)
        ZydisFormatterSetProperty(&formatter, paddings[i], ZYDIS_PADDING_DISABLED);

    for (size_t done = 0; done < code.size; done += vector_last(disassembly)->size) {
        ZydisDecodedInstruction decoded;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        char text[256];
        if (ZYAN_SUCCESS(
                ZydisDecoderDecodeFull(&decoder, code.bytes + done, code.size - done, &decoded, operands)) &&
            ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
                                                         decoded.operand_count_visible, text, sizeof text,
                                                         address + done, NULL))) {
            respell_condition(text);
            drop_vector_suffix(text, decoded.mnemonic);
            add(disassembly, classify_x86(&decoded, operands, address + done), text);
        } else {
            add_undecodable(disassembly, code.bytes + done, 1, address + done);
        }
    }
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
        return error_new("this capstone cannot read AArch64");
    for (size_t done = 0; done < code.size; done += vector_last(disassembly)->size) {
        cs_insn *decoded;
        if (!capstone.cs_disasm(handle, code.bytes + done, code.size - done, address + done, 1, &decoded)) {
            add_undecodable(disassembly, code.bytes + done, code.size - done < sizeof(u32) ? 1 : sizeof(u32),
                            address + done);
            continue;
        }
        AUTO_FREE char *text = text_format("%s %s", decoded->mnemonic, decoded->op_str);
        add(disassembly, classify_aarch64(load_u32(code.bytes + done), address + done), text_trim(text));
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
        return error_new("cohort reads the code of x86 and AArch64 only");
    disassemble_x86(disassembly, machine == EM_X86_64, syntax, code, address);
    return NULL;
}

void disassembly_deinit(struct disassembly *disassembly)
{
    vector_deinit(disassembly);
    arena_deinit(&disassembly->texts);
}
