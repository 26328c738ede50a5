/* How to get from one frame's registers to its caller's, in a compact form that is worked out once for each
 * address. Only the unwinder uses this. */
#pragma once

#include "base/containers/string_table.h"
#include "symbols/binary.h"
#include "unwind/architecture.h"

#include <elfutils/libdw.h>

struct expression {
    const Dwarf_Op *operations; /* NULL where there is none */
    size_t count;
};

/* Where the caller's value of a register is. */
struct recovery {
    u8 target;
    enum { SAVED_AT_OFFSET, IN_REGISTER, SAVED_AT_EXPRESSION, IS_EXPRESSION } kind;
    i32 operand; /* the offset from the CFA, or the register */
    struct expression expression;
};

enum rule_kind {
    RULE_TABLE,
    RULE_OUTERMOST,
    RULE_SIGNAL_RETURN, /* where that has no table */
    RULE_STUB,          /* a PLT stub with no table, which has touched nothing */
    RULE_NONE,          /* so only the frame pointer is left to try */
    RULE_NO_BINARY,     /* the same, for lack of the file */
};

struct rule {
    enum rule_kind kind;
    bool is_signal_frame;
    /* The canonical frame address, which is the caller's stack pointer. */
    u8 cfa_register;
    i32 cfa_offset;
    struct expression cfa_expression;
    u32 count;
    struct recovery recoveries[];
};

/* Zero, with an architecture, is ready for use. */
struct rule_book {
    const struct architecture *architecture;
    MAP(const struct rule *) by_place;
    MAP(Dwarf_CFI *) tables; /* .eh_frame, by binary */
    struct string_table distinct;
};

const struct rule *rule_book_learn(struct rule_book *book, struct binary *binary, u64 offset);

static inline const struct rule *rule_book_find(struct rule_book *book, struct binary *binary, u64 offset)
{
    const struct rule *const *known = map_find(&book->by_place, binary->id, offset);
    return LIKELY(known) ? *known : rule_book_learn(book, binary, offset);
}

void rule_book_deinit(struct rule_book *book);

/* A thread's registers, as far as they are known, and the copy of its stack. */
struct machine {
    u64 registers[REGISTER_COUNT];
    u64 known; /* a bit for each */
    struct span stack;
    u64 stack_start;
    bool ran_past_stack;
};

static inline bool machine_read(struct machine *machine, u64 address, u64 *value)
{
    u64 offset = address - machine->stack_start;
    if (LIKELY(offset < machine->stack.size && machine->stack.size - offset >= sizeof *value)) {
        *value = load_u64(machine->stack.bytes + offset);
        return true;
    }
    machine->ran_past_stack |= address >= machine->stack_start;
    return false;
}

/* Runs a DWARF expression of the kinds that unwind tables use. */
bool expression_evaluate(struct expression expression, struct machine *machine, u64 cfa, u64 *value);
