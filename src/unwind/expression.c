#include "unwind/rule.h"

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

static bool read_register(const struct machine *machine, u64 number, u64 offset, u64 *value)
{
    bool is_known = number < REGISTER_COUNT && (machine->known & BIT(number));
    *value = is_known ? machine->registers[number] + offset : 0;
    return is_known;
}

/* `depth` is the number of values on the stack, which has room for one more. */
static bool apply(const Dwarf_Op *operation, struct machine *machine, u64 *stack, size_t *depth)
{
    u8 atom = operation->atom;
    u64 *top = &stack[*depth - 1];
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return read_register(machine, atom - DW_OP_breg0, operation->number, &stack[(*depth)++]);
    if (atom == DW_OP_bregx)
        return read_register(machine, operation->number, operation->number2, &stack[(*depth)++]);
    if (atom == DW_OP_deref)
        return machine_read(machine, *top, top);

    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        stack[(*depth)++] = atom - DW_OP_lit0;
    else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        stack[(*depth)++] = operation->number;
    else if (atom == DW_OP_call_frame_cfa || atom == DW_OP_dup)
        stack[(*depth)++] = atom == DW_OP_dup ? *top : stack[0];
    else if (atom == DW_OP_plus_uconst)
        *top += operation->number;
    else
        return *depth >= 2 && (--*depth, atom == DW_OP_drop || apply_binary(atom, top - 1, *top));
    return true;
}

bool expression_evaluate(struct expression expression, struct machine *machine, u64 cfa, u64 *value)
{
    u64 stack[STACK_SIZE] = {cfa};
    size_t depth = 1;
    for (size_t i = 0; i < expression.count; i++)
        if (depth == STACK_SIZE || !apply(&expression.operations[i], machine, stack, &depth))
            return false;
    *value = stack[depth - 1];
    return true;
}
