#include "symbols/code/x86_decoder.h"

#include "base/features.h"
#include "base/text.h"

#if HAVE_ZYDIS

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

static struct mnemonic mnemonic_of(const char *stem, const char *ending)
{
    struct mnemonic mnemonic;
    snprintf(mnemonic.text, sizeof mnemonic.text, "%.27s%.4s", stem, ending);
    return mnemonic;
}

struct spelling {
    const char *of_zydis;
    const char *usual;
};

/* The usual spelling, or NULL if the word is not listed. */
static const char *find_spelling(const char *word, const struct spelling *spellings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(word, spellings[i].of_zydis))
            return spellings[i].usual;
    return NULL;
}

/* Zydis names conditions after the flags, as in jnbe for ja. */
static struct mnemonic usual_name(const char *name)
{
    static const char *const stems[] = {"j", "set", "cmov"};
    static const struct spelling conditions[] = {{"z", "e"},   {"nz", "ne"}, {"nbe", "a"},
                                                 {"nb", "ae"}, {"nle", "g"}, {"nl", "ge"}};
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        const char *condition = text_after(name, stems[i]);
        const char *usual = condition ? find_spelling(condition, conditions, COUNT_OF(conditions)) : NULL;
        if (usual)
            return mnemonic_of(stems[i], usual);
    }
    return mnemonic_of(name, "");
}

static const char *size_letter(const ZydisDecodedOperand *operand)
{
    switch (operand->size) {
    case 8:
        return "b";
    case 16:
        return "w";
    case 32:
        return "l";
    case 64:
        return "q";
    default:
        return "";
    }
}

static bool is_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
}

/* For an instruction whose first operand is in memory. */
static bool leaves_size_open(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    if (instruction->meta.isa_ext != ZYDIS_ISA_EXT_BASE)
        return false;
    bool has_register =
        instruction->operand_count_visible > 1 && decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
        return true; /* its register is only a count */
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_CONVERT:
        return !has_register;
    default:
        return false;
    }
}

/* AT&T syntax names the size of a memory operand where no register tells it. */
static const char *size_suffix(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    if (!instruction->operand_count_visible)
        return "";
    const ZydisDecodedOperand *first = &decoded->operands[0];
    const ZydisDecodedOperand *last = &decoded->operands[instruction->operand_count_visible - 1];
    bool converts_integer = strstr(ZydisMnemonicGetString(instruction->mnemonic), "cvtsi2");
    if (converts_integer && is_memory(last))
        return size_letter(last);
    bool is_wide_nop = instruction->meta.category == ZYDIS_CATEGORY_WIDENOP;
    if (is_memory(first) && (is_wide_nop || leaves_size_open(decoded)))
        return size_letter(first);
    return "";
}

/* `written` is the word that Zydis chose. */
static struct mnemonic att_name(const struct decoded *decoded, const char *written)
{
    static const struct spelling conversions[] = {{"cbw", "cbtw"}, {"cwde", "cwtl"}, {"cdqe", "cltq"},
                                                  {"cwd", "cwtd"}, {"cdq", "cltd"},  {"cqo", "cqto"}};
    ZydisMnemonic kind = decoded->instruction.mnemonic;
    const char *name = ZydisMnemonicGetString(kind);
    const char *conversion = find_spelling(name, conversions, COUNT_OF(conversions));
    if (conversion)
        return mnemonic_of(conversion, "");
    if (kind == ZYDIS_MNEMONIC_MOVZX || kind == ZYDIS_MNEMONIC_MOVSX || kind == ZYDIS_MNEMONIC_MOVSXD) {
        const char *stem = kind == ZYDIS_MNEMONIC_MOVZX ? "movz" : "movs";
        struct mnemonic with_source_size = mnemonic_of(stem, size_letter(&decoded->operands[1]));
        return mnemonic_of(with_source_size.text, size_letter(&decoded->operands[0]));
    }
    if (decoded->instruction.meta.category == ZYDIS_CATEGORY_X87_ALU)
        return mnemonic_of(written, "");
    return mnemonic_of(usual_name(name).text, size_suffix(decoded));
}

/* Prefixes, such as lock, come before the word with the name. NULL if there is no such word. */
static char *find_word_with(char *text, const char *name)
{
    char *word = text;
    while (!text_after(word, name)) {
        char *space = strchr(word, ' ');
        if (!space)
            return NULL;
        word = space + 1;
    }
    return word;
}

static bool is_indirect_branch(const struct decoded *decoded)
{
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    bool is_branch = category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR;
    return is_branch && decoded->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

/* From Zydis's text; for the caller to free. */
static char *respell(const struct decoded *decoded, enum syntax syntax, char *text)
{
    const char *name = ZydisMnemonicGetString(decoded->instruction.mnemonic);
    char *word = find_word_with(text, name);
    if (!word)
        return text_copy(text);
    int prefix_length = (int)(word - text);
    char *operands = word;
    strsep(&operands, " ");
    struct mnemonic mnemonic = syntax == SYNTAX_ATT ? att_name(decoded, word) : usual_name(name);
    const char *star = syntax == SYNTAX_ATT && is_indirect_branch(decoded) ? "*" : "";
    if (!operands)
        return text_format("%.*s%s%s", prefix_length, text, mnemonic.text, star);
    return text_format("%.*s%s %s%s", prefix_length, text, mnemonic.text, star, operands);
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

/* Adds the instruction at the start of the code, and says whether there is one. */
static bool add_first_instruction(struct disassembly *disassembly, const ZydisDecoder *decoder,
                                  const ZydisFormatter *formatter, enum syntax syntax, struct span code,
                                  u64 address)
{
    struct decoded decoded;
    ZydisDecodedInstruction *instruction = &decoded.instruction;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder, code.bytes, code.size, instruction, decoded.operands)))
        return false;
    /* A long nop has a register in its encoding, which no one writes. */
    if (instruction->mnemonic == ZYDIS_MNEMONIC_NOP)
        instruction->operand_count_visible = MIN(instruction->operand_count_visible, 1);
    char text[256];
    ZyanStatus status =
        ZydisFormatterFormatInstruction(formatter, instruction, decoded.operands,
                                        instruction->operand_count_visible, text, sizeof text, address, NULL);
    if (!ZYAN_SUCCESS(status))
        return false;
    AUTO_FREE char *usual = respell(&decoded, syntax, text);
    disassembly_add(disassembly, classify(&decoded, address), usual);
    return true;
}

struct error *disassemble_x86(struct disassembly *disassembly, bool is_64_bit, enum syntax syntax,
                              struct span code, u64 address)
{
    ZydisDecoder decoder;
    if (is_64_bit)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    ZydisFormatter formatter;
    formatter_init(&formatter, syntax);
    for (size_t done = 0; done < code.size; done += vector_last(disassembly)->size) {
        struct span rest = {code.bytes + done, code.size - done};
        if (!add_first_instruction(disassembly, &decoder, &formatter, syntax, rest, address + done))
            disassembly_add_undecodable(disassembly, rest.bytes, 1, address + done);
    }
    return NULL;
}

#else

struct error *disassemble_x86(struct disassembly *disassembly, bool is_64_bit, enum syntax syntax,
                              struct span code, u64 address)
{
    return optional_part_require(OPTIONAL_ZYDIS);
}

#endif
