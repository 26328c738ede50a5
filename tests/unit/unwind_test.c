/* The DWARF expressions of unwind tables, and AArch64's return addresses. */
#include "support/test.h"
#include "unwind/expression.h"
#include "unwind/link_register.h"
#include "unwind/signature.h"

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
        i64 left;
        i64 right;
        i64 result;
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

static void map_code(struct address_space *space, u64 start)
{
    address_space_map(space, (struct mapping){.start = start, .end = start + 0x10000});
}

TEST(a_signature_is_removed_at_every_size_of_virtual_addresses)
{
    static const unsigned sizes[] = {36, 39, 42, 47, 48, 52};
    const u64 program = 0x400000;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        u64 library = BIT(sizes[i]) - 0x10000;
        u64 signature = ~(BIT(sizes[i]) - 1) & ~BIT(55);
        SCOPED(address_space) space = {0};
        map_code(&space, program);
        map_code(&space, library);
        u64 mask = unsigned_address_mask(&space);
        assert_int_equal(((library + 0xfffc) | signature) & mask, library + 0xfffc);
        assert_int_equal((program | signature) & mask, program);
    }
}

TEST(a_mapping_of_the_kernel_does_not_widen_return_addresses)
{
    SCOPED(address_space) space = {0};
    map_code(&space, 0x7fb0000000);
    map_code(&space, 0xffffffc008000000);
    assert_int_equal(unsigned_address_mask(&space), BIT(39) - 1);
}

TEST(the_link_register_is_found_among_any_sampled_registers)
{
    enum { X0, FP = 29, LR, SP };
    static const u64 values[] = {1, 2, 0x002a557fb0000040, 4};
    struct process process = {0};
    struct thread thread = {.process = &process};
    map_code(&process.space, 0x7fb0000000);
    struct registers registers = {.abi = PERF_SAMPLE_REGS_ABI_64,
                                  .mask = BIT(X0) | BIT(FP) | BIT(LR) | BIT(SP),
                                  .values = {(const u8 *)values, COUNT_OF(values)}};
    assert_int_equal(link_register_of(&registers, &thread), 0x7fb0000040);

    struct registers without = registers;
    without.mask ^= BIT(LR) | BIT(SP + 1);
    assert_int_equal(link_register_of(&without, &thread), 0);
    struct registers of_32_bits = registers;
    of_32_bits.abi = PERF_SAMPLE_REGS_ABI_32;
    assert_int_equal(link_register_of(&of_32_bits, &thread), 0);
    address_space_deinit(&process.space);
}
