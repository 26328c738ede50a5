#include "symbols/probing/steps.h"

#include "base/features.h"
#include "symbols/code/aarch64_decoder.h"

#include <elf.h>

/* x86-64 */

static struct code_step undecodable_step(u64 address)
{
    return (struct code_step){.address = address,
                              .size = 1,
                              .refuses_uprobe = true,
                              .may_leave_stack = true,
                              .base_register = NO_REGISTER};
}

#if HAVE_ZYDIS

#include <Zydis/Zydis.h>

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister which)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == which;
}

static enum flow x86_flow(const ZydisDecodedInstruction *instruction, bool is_direct)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    case ZYDIS_CATEGORY_CALL:
        return is_direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_COND_BR:
        return is_direct ? FLOW_CONDITIONAL_JUMP : FLOW_PLAIN;
    default:
        return FLOW_PLAIN;
    }
}

static enum step_cost x86_cost(const struct code_step *step, const ZydisDecodedInstruction *instruction,
                               const ZydisDecodedOperand *first)
{
    if (step->flow == FLOW_RETURN)
        return COST_OF_RETURN;
    bool pushes_register =
        instruction->mnemonic == ZYDIS_MNEMONIC_PUSH && first->type == ZYDIS_OPERAND_TYPE_REGISTER;
    bool is_short_nop = instruction->mnemonic == ZYDIS_MNEMONIC_NOP && instruction->length == 1;
    bool is_direct = step_is_direct_jump(step) || step->flow == FLOW_CALL;
    return pushes_register || is_short_nop || is_direct ? COST_OF_EMULATED : COST_OF_STEPPED;
}

/* lock, and the segments that 64-bit code has no use for */
static bool has_prefix_that_refuses(const ZydisDecodedInstruction *instruction)
{
    static const u8 refused[] = {0xf0, 0x26, 0x2e, 0x36, 0x3e};
    for (size_t i = 0; i < instruction->raw.prefix_count; i++)
        if (memchr(refused, instruction->raw.prefixes[i].value, sizeof refused))
            return true;
    return false;
}

static void note_memory_operand(struct code_step *step, const ZydisDecodedOperand *operand)
{
    if (operand->mem.base == ZYDIS_REGISTER_RSP)
        step->base_register = X86_64_RSP;
    else if (operand->mem.base == ZYDIS_REGISTER_RBP)
        step->base_register = X86_64_RBP;
    step->displacement = operand->mem.disp.value;
    if (step->flow == FLOW_INDIRECT_JUMP && operand->mem.index && !operand->mem.base)
        step->jumps_by_table = true;
}

static void note_use_of_stack(struct code_step *step, const ZydisDecodedInstruction *instruction,
                              const ZydisDecodedOperand *operands)
{
    ZydisInstructionCategory category = instruction->meta.category;
    bool moves = category == ZYDIS_CATEGORY_DATAXFER && instruction->operand_count_visible == 2;
    bool loads_stack_pointer = moves && is_register(&operands[0], ZYDIS_REGISTER_RSP) &&
                               !is_register(&operands[1], ZYDIS_REGISTER_RBP);
    step->may_leave_stack =
        loads_stack_pointer || category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_INTERRUPT;
    step->copies_frame_pointer = moves && is_register(&operands[1], ZYDIS_REGISTER_RBP) &&
                                 !is_register(&operands[0], ZYDIS_REGISTER_RSP);
    for (size_t i = 0; i < instruction->operand_count_visible; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            note_memory_operand(step, &operands[i]);
}

/* The lowest four bits of the opcode are the condition, except in jrcxz and loop. */
static void note_condition(struct code_step *step, u8 opcode)
{
    enum { SHORT_FORM = 0x7, LONG_FORM = 0x8 };
    u64 form = bit_field(opcode, 4, 4);
    if (form != SHORT_FORM && form != LONG_FORM)
        return;
    step->test = (enum jump_test)(TESTS_OVERFLOW + bit_field(opcode, 1, 3));
    step->jumps_if_test_fails = opcode & 1;
}

static struct code_step x86_step(struct span code, u64 address)
{
    struct code_step step = {.address = address, .size = 1, .base_register = NO_REGISTER};
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = {0};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes, code.size, &instruction, operands)))
        return undecodable_step(address);
    bool is_direct = operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operands[0].imm.is_relative;
    step.size = instruction.length;
    step.flow = x86_flow(&instruction, is_direct);
    if (is_direct)
        step.target = address + step.size + operands[0].imm.value.u;
    if (step.flow == FLOW_CONDITIONAL_JUMP)
        note_condition(&step, instruction.opcode);
    step.cost = x86_cost(&step, &instruction, &operands[0]);
    step.adds_registers =
        instruction.mnemonic == ZYDIS_MNEMONIC_ADD && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    step.jumps_by_table = instruction.attributes & ZYDIS_ATTRIB_HAS_NOTRACK;
    step.refuses_uprobe = step.cost != COST_OF_EMULATED && has_prefix_that_refuses(&instruction);
    note_use_of_stack(&step, &instruction, operands);
    return step;
}

#else

static struct code_step x86_step(struct span code, u64 address)
{
    return undecodable_step(address);
}

#endif

/* AArch64 */

/* With and without pointer authentication. The kernel emulates only the plain forms. */
static const struct {
    u32 mask;
    u32 bits;
    enum flow flow;
    enum step_cost cost;
} aarch64_forms[] = {
    {0xfffffc1f, 0xd65f0000, FLOW_RETURN, COST_OF_RETURN},          /* ret */
    {0xfffffbff, 0xd65f0bff, FLOW_RETURN, COST_OF_STEPPED},         /* retaa, retab */
    {0xfefff000, 0xd61f0000, FLOW_INDIRECT_JUMP, COST_OF_EMULATED}, /* br, braa */
    {0xfefff000, 0xd63f0000, FLOW_INDIRECT_CALL, COST_OF_EMULATED}, /* blr, blraa */
    {0x1f000000, 0x10000000, FLOW_PLAIN, COST_OF_EMULATED},         /* adr, adrp */
    {0xffffffff, 0xd503201f, FLOW_PLAIN, COST_OF_EMULATED},         /* nop */
};

static struct code_step aarch64_step(u32 word, u64 address)
{
    enum { PLAIN_BRANCH = 0x05, ADD_OF_REGISTERS = 0x8b, EXCLUSIVE_ACCESS = 0x10 };
    struct code_step step = {.address = address,
                             .size = sizeof word,
                             .cost = COST_OF_STEPPED,
                             .adds_registers = bit_field(word, 24, 8) == ADD_OF_REGISTERS,
                             .refuses_uprobe = bit_field(word, 23, 7) == EXCLUSIVE_ACCESS,
                             .base_register = NO_REGISTER};
    for (size_t i = 0; i < COUNT_OF(aarch64_forms); i++) {
        if ((word & aarch64_forms[i].mask) == aarch64_forms[i].bits) {
            step.flow = aarch64_forms[i].flow;
            step.cost = aarch64_forms[i].cost;
        }
    }
    struct instruction branch = aarch64_classify(word, address);
    if (branch.kind == INSTRUCTION_PLAIN)
        return step;
    step.target = branch.target;
    step.cost = COST_OF_EMULATED;
    if (branch.kind == INSTRUCTION_CALL)
        step.flow = FLOW_CALL;
    else
        step.flow = bit_field(word, 26, 6) == PLAIN_BRANCH ? FLOW_JUMP : FLOW_CONDITIONAL_JUMP;
    return step;
}

struct error *steps_require_decoder(u16 machine)
{
    return machine == EM_AARCH64 ? NULL : optional_part_require(OPTIONAL_ZYDIS);
}

void step_list_init(struct step_list *steps, u16 machine, struct span code, u64 address)
{
    *steps = (struct step_list){0};
    size_t least = machine == EM_AARCH64 ? sizeof(u32) : 1;
    for (size_t done = 0; done + least <= code.size; done += vector_last(steps)->size) {
        struct span rest = {code.bytes + done, code.size - done};
        vector_push(steps, machine == EM_AARCH64 ? aarch64_step(load_u32(rest.bytes), address + done)
                                                 : x86_step(rest, address + done));
    }
}
