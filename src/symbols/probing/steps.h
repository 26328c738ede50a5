/* Machine code as far as a probe cares: where each instruction leads, and what it does to the stack. For the
 * 64-bit code of x86 and AArch64. Any thread may call. */
#pragma once

#include "base/containers/vector.h"
#include "base/cursor.h"
#include "base/error.h"

enum flow {
    FLOW_PLAIN,
    FLOW_JUMP,
    FLOW_CONDITIONAL_JUMP,
    FLOW_INDIRECT_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
};

/* The kernel emulates some instructions under a uprobe. It single-steps the others, at the cost of a second
 * trap. A return is of either kind, by the architecture. */
enum step_cost { COST_OF_EMULATED, COST_OF_STEPPED, COST_OF_RETURN, COST_OF_RETURN_PROBE, STEP_COST_COUNT };

/* By DWARF's numbers. */
enum { NO_REGISTER = -1, X86_64_RBP = 6, X86_64_RSP = 7 };

/* What a conditional jump of x86 tests, in the order of the opcodes. Each has an opposite, such as jne. */
enum jump_test {
    TESTS_NO_FLAGS,
    TESTS_OVERFLOW,
    TESTS_BELOW,
    TESTS_EQUAL,
    TESTS_BELOW_OR_EQUAL,
    TESTS_SIGN,
    TESTS_PARITY,
    TESTS_LESS,
    TESTS_LESS_OR_EQUAL,
};

struct code_step {
    u64 address;
    u64 target; /* of a direct jump or call */
    u32 size;
    enum flow flow;
    enum step_cost cost;
    bool adds_registers; /* as the step before a jump through a table of distances does */
    bool jumps_by_table; /* the instruction itself shows that */
    bool refuses_uprobe; /* the kernel can neither emulate nor step it */

    /* These are known for x86 only. */
    bool may_leave_stack; /* it enters the kernel, loads the stack pointer, or cannot be decoded */
    bool copies_frame_pointer;
    enum jump_test test;
    bool jumps_if_test_fails;
    int base_register; /* of an operand in memory, if that is rsp or rbp; or NO_REGISTER */
    i64 displacement;
};

struct step_list {
    VECTOR_OF(struct code_step);
};

static inline void step_list_deinit(struct step_list *steps)
{
    vector_deinit(steps);
}

/* Fails if this build cannot decode that machine's code. */
MUST_CHECK struct error *steps_require_decoder(u16 machine);

/* `machine` is EM_X86_64 or EM_AARCH64. */
void step_list_init(struct step_list *steps, u16 machine, struct span code, u64 address);

static inline bool step_is_direct_jump(const struct code_step *step)
{
    return step->flow == FLOW_JUMP || step->flow == FLOW_CONDITIONAL_JUMP;
}
