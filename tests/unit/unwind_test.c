/* The DWARF expressions of unwind tables. */
#include "support/test.h"
#include "unwind/expression.h"

#include <dwarf.h>

static bool evaluate(const Dwarf_Op *operations, size_t count, u64 *value)
{
    static const u64 stack[] = {11, 22};
    struct unwind_state state = {.registers = {[7] = 0x1000},
                                 .known = BIT(7),
                                 .stack = {(const u8 *)stack, sizeof stack},
                                 .stack_start = 0x1000};
    return expression_evaluate((struct expression){operations, count}, &state, 0, value);
}

TEST(each_operator_has_its_meaning)
{
    static const struct {
        u8 atom;
        i64 left, right, result;
    } cases[] = {
        {DW_OP_plus, 12, 5, 17}, {DW_OP_minus, 12, 5, 7}, {DW_OP_mul, 12, 5, 60}, {DW_OP_and, 12, 5, 4},
        {DW_OP_or, 12, 5, 13},   {DW_OP_xor, 12, 5, 9},   {DW_OP_shl, 12, 2, 48}, {DW_OP_shr, 12, 2, 3},
        {DW_OP_ge, 5, 5, 1},     {DW_OP_ge, -1, 5, 0},    {DW_OP_gt, 5, 5, 0},    {DW_OP_gt, 5, -1, 1},
        {DW_OP_le, 5, 5, 1},     {DW_OP_le, 5, -1, 0},    {DW_OP_lt, 5, 5, 0},    {DW_OP_lt, -1, 5, 1},
        {DW_OP_eq, 5, 5, 1},     {DW_OP_ne, 5, 5, 0},     {DW_OP_drop, 12, 5, 12}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Dwarf_Op operations[] = {{.atom = DW_OP_consts, .number = (u64)cases[i].left},
                                       {.atom = DW_OP_consts, .number = (u64)cases[i].right},
                                       {.atom = cases[i].atom}};
        u64 value = 0;
        assert_true(evaluate(operations, COUNT_OF(operations), &value));
        assert_int_equal(value, cases[i].result);
    }
}

TEST(only_known_registers_and_the_copied_stack_can_be_read)
{
    u64 value = 0;
    assert_true(
        evaluate((const Dwarf_Op[]){{.atom = DW_OP_breg7, .number = 8}, {.atom = DW_OP_deref}}, 2, &value));
    assert_int_equal(value, 22);
    assert_false(
        evaluate((const Dwarf_Op[]){{.atom = DW_OP_breg7, .number = 9}, {.atom = DW_OP_deref}}, 2, &value));
    assert_false(evaluate((const Dwarf_Op[]){{.atom = DW_OP_breg6}}, 1, &value));
}
