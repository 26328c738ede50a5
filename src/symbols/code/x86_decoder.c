#include "symbols/code/x86_decoder.h"

#include "base/text.h"

#include <Zydis/Zydis.h>
#include <stdio.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct mnemonic {
    char text[32];
};

static struct instruction classify(const struct decoded *decoded, u64 address)
{
    struct instruction instruction = {.address = address, .size = decoded->instruction.length};
    for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        bool is_direct = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative;
        bool is_near = operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP;
        ZyanU64 target;
        if ((is_direct || is_near) &&
            ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded->instruction, operand, address, &target)))
            instruction.target = target;
        if (is_direct)
            instruction.kind = decoded->instruction.meta.category == ZYDIS_CATEGORY_CALL ? INSTRUCTION_CALL
                                                                                         : INSTRUCTION_JUMP;
    }
    return instruction;
}

/* Zydis names conditions after the flags, as in jnbe for ja. */
static struct mnemonic usual_name(const char *name)
{
    static const char *const stems[] = {"j", "set", "cmov"};
    static const char *const conditions[][2] = {{"z", "e"},   {"nz", "ne"}, {"nbe", "a"},
                                                {"nb", "ae"}, {"nle", "g"}, {"nl", "ge"}};
    struct mnemonic usual;
    snprintf(usual.text, sizeof usual.text, "%s", name);
    for (size_t stem = 0; stem < COUNT_OF(stems); stem++)
        for (size_t i = 0; text_after(name, stems[stem]) && i < COUNT_OF(conditions); i++)
            if (text_equal(text_after(name, stems[stem]), conditions[i][0]))
                snprintf(usual.text, sizeof usual.text, "%s%s", stems[stem], conditions[i][1]);
    return usual;
}

static const char *size_letter(const ZydisDecodedOperand *operand)
{
    return operand->size == 8    ? "b"
           : operand->size == 16 ? "w"
           : operand->size == 32 ? "l"
           : operand->size == 64 ? "q"
                                 : "";
}

/* AT&T syntax names the size of a memory operand where no register tells it. */
static const char *size_suffix(const struct decoded *decoded)
{
    static const ZydisInstructionCategory sized[] = {ZYDIS_CATEGORY_BINARY,   ZYDIS_CATEGORY_LOGICAL,
                                                     ZYDIS_CATEGORY_DATAXFER, ZYDIS_CATEGORY_SHIFT,
                                                     ZYDIS_CATEGORY_ROTATE,   ZYDIS_CATEGORY_CONVERT};
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    const ZydisDecodedOperand *first = decoded->operands,
                              *second = decoded->instruction.operand_count_visible > 1 ? first + 1 : NULL;
    if (category == ZYDIS_CATEGORY_WIDENOP)
        return first->type == ZYDIS_OPERAND_TYPE_MEMORY ? size_letter(first) : "";
    if (strstr(ZydisMnemonicGetString(decoded->instruction.mnemonic), "cvtsi2") &&
        first[decoded->instruction.operand_count_visible - 1].type == ZYDIS_OPERAND_TYPE_MEMORY)
        return size_letter(&first[decoded->instruction.operand_count_visible - 1]);
    bool is_told = second && second->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                   category != ZYDIS_CATEGORY_SHIFT && category != ZYDIS_CATEGORY_ROTATE;
    for (size_t i = 0; i < COUNT_OF(sized) && decoded->instruction.operand_count_visible &&
                       first->type == ZYDIS_OPERAND_TYPE_MEMORY && !is_told;
         i++)
        if (category == sized[i] && decoded->instruction.meta.isa_ext == ZYDIS_ISA_EXT_BASE)
            return size_letter(first);
    return "";
}

/* `written` is the word that Zydis chose. */
static struct mnemonic att_name(const struct decoded *decoded, const char *written)
{
    static const char *const renamed[][2] = {{"cbw", "cbtw"}, {"cwde", "cwtl"}, {"cdqe", "cltq"},
                                             {"cwd", "cwtd"}, {"cdq", "cltd"},  {"cqo", "cqto"}};
    ZydisMnemonic kind = decoded->instruction.mnemonic;
    const char *name = ZydisMnemonicGetString(kind);
    struct mnemonic mnemonic = usual_name(name);
    size_t length = strlen(mnemonic.text);
    if (kind == ZYDIS_MNEMONIC_MOVZX || kind == ZYDIS_MNEMONIC_MOVSX || kind == ZYDIS_MNEMONIC_MOVSXD)
        snprintf(mnemonic.text, sizeof mnemonic.text, "%.4s%s%s", name, size_letter(&decoded->operands[1]),
                 size_letter(&decoded->operands[0]));
    else if (decoded->instruction.meta.category == ZYDIS_CATEGORY_X87_ALU)
        snprintf(mnemonic.text, sizeof mnemonic.text, "%.16s", written);
    else
        snprintf(mnemonic.text + length, sizeof mnemonic.text - length, "%s", size_suffix(decoded));
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (text_equal(name, renamed[i][0]))
            snprintf(mnemonic.text, sizeof mnemonic.text, "%s", renamed[i][1]);
    return mnemonic;
}

/* From Zydis's text; for the caller to free. */
static char *respell(const struct decoded *decoded, enum syntax syntax, char *text)
{
    const char *name = ZydisMnemonicGetString(decoded->instruction.mnemonic);
    char *word = text;
    while (!text_after(word, name) && strchr(word, ' '))
        word = strchr(word, ' ') + 1;
    if (!text_after(word, name))
        return text_copy(text);
    char *operands = word;
    strsep(&operands, " ");
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    bool is_indirect = syntax == SYNTAX_ATT &&
                       (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR) &&
                       decoded->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
    struct mnemonic mnemonic = syntax == SYNTAX_ATT ? att_name(decoded, word) : usual_name(name);
    return text_format("%.*s%s%s%s%s", (int)(word - text), text, mnemonic.text, operands ? " " : "",
                       is_indirect ? "*" : "", operands ? operands : "");
}

static void formatter_init(ZydisFormatter *formatter, enum syntax syntax)
{
    static const ZydisFormatterProperty paddings[] = {
        ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE,
        ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING};
    ZydisFormatterInit(formatter,
                       syntax == SYNTAX_INTEL ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_UNSIGNED);
    for (size_t i = 0; i < COUNT_OF(paddings); i++)
        ZydisFormatterSetProperty(formatter, paddings[i], ZYDIS_PADDING_DISABLED);
}

void disassemble_x86(struct disassembly *disassembly, bool is_64_bit, enum syntax syntax, struct span code,
                     u64 address)
{
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    ZydisDecoderInit(&decoder, is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                     is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    formatter_init(&formatter, syntax);
    for (size_t done = 0; done < code.size; done += vector_last(disassembly)->size) {
        struct decoded decoded;
        char text[256];
        bool is_known = ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes + done, code.size - done,
                                                            &decoded.instruction, decoded.operands));
        /* A long nop has a register in its encoding, which no one writes. */
        if (is_known && decoded.instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
            decoded.instruction.operand_count_visible = MIN(decoded.instruction.operand_count_visible, 1);
        if (is_known &&
            ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded.instruction, decoded.operands,
                                                         decoded.instruction.operand_count_visible, text,
                                                         sizeof text, address + done, NULL))) {
            AUTO_FREE char *usual = respell(&decoded, syntax, text);
            disassembly_add(disassembly, classify(&decoded, address + done), usual);
        } else {
            disassembly_add_undecodable(disassembly, code.bytes + done, 1, address + done);
        }
    }
}
