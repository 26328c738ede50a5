#include "unwind/expression.h"

#include <dwarf.h>

enum { STACK_SIZE = 16 };

static bool apply_binary(u8 atom, u64 *a, u64 b)
{
    const struct {
        u8 atom;
        u64 result;
    } results[] = {
        {DW_OP_plus, *a + b},
        {DW_OP_minus, *a - b},
        {DW_OP_mul, *a * b},
        {DW_OP_and, *a & b},
        {DW_OP_or, *a | b},
        {DW_OP_xor, *a ^ b},
        {DW_OP_shl, *a << (b & 63)},
        {DW_OP_shr, *a >> (b & 63)},
        {DW_OP_ge, (i64)*a >= (i64)b},
        {DW_OP_gt, (i64)*a > (i64)b},
        {DW_OP_le, (i64)*a <= (i64)b},
        {DW_OP_lt, (i64)*a < (i64)b},
        {DW_OP_eq, *a == b},
        {DW_OP_ne, *a != b},
    };
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        if (results[i].atom == atom) {
            *a = results[i].result;
            return true;
        }
    }
    return false;
}

/* It starts with the CFA on it, and is never empty. */
struct value_stack {
    u64 values[STACK_SIZE];
    size_t depth;
};

static u64 *top_of(struct value_stack *stack)
{
    return &stack->values[stack->depth - 1];
}

static bool push(struct value_stack *stack, u64 value)
{
    stack->values[stack->depth++] = value;
    return true;
}

static bool push_register(struct value_stack *stack, const struct unwind_state *state, u64 number, u64 offset)
{
    if (number >= REGISTER_COUNT || !unwind_state_knows(state, (unsigned)number))
        return false;
    return push(stack, state->registers[number] + offset);
}

static bool apply_to_top_two(u8 atom, struct value_stack *stack)
{
    if (stack->depth < 2)
        return false;
    u64 popped = *top_of(stack);
    stack->depth--;
    return atom == DW_OP_drop || apply_binary(atom, top_of(stack), popped);
}

/* The stack has room for one more value. */
static bool apply(const Dwarf_Op *operation, struct unwind_state *state, struct value_stack *stack)
{
    u8 atom = operation->atom;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(stack, state, atom - DW_OP_breg0, operation->number);
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push(stack, atom - DW_OP_lit0);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push(stack, operation->number);

    u64 *top = top_of(stack);
    switch (atom) {
    case DW_OP_bregx:
        return push_register(stack, state, operation->number, operation->number2);
    case DW_OP_deref:
        return unwind_state_read(state, *top, top);
    case DW_OP_call_frame_cfa:
        return push(stack, stack->values[0]);
    case DW_OP_dup:
        return push(stack, *top);
    case DW_OP_plus_uconst:
        *top += operation->number;
        return true;
    default:
        return apply_to_top_two(atom, stack);
    }
}

bool expression_evaluate(struct expression expression, struct unwind_state *state, u64 cfa, u64 *value)
{
    struct value_stack stack = {.values = {cfa}, .depth = 1};
    for (size_t i = 0; i < expression.count; i++)
        if (stack.depth == STACK_SIZE || !apply(&expression.operations[i], state, &stack))
            return false;
    *value = *top_of(&stack);
    return true;
}
