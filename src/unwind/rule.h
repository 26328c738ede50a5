/* How to get from one frame's registers to its caller's, in a compact form that is worked out once for each
 * address. Only this folder uses it. */
#pragma once

#include "base/containers/string_table.h"
#include "symbols/binary.h"
#include "unwind/expression.h"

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
    RULE_SIGNAL_RETURN, /* its `cfa_offset` leads to the interrupted registers */
    RULE_STUB,          /* a PLT stub with no table, which has touched nothing */
    RULE_TRAMPOLINE,    /* the code that CPython makes for each function, to give it a name */
    RULE_GO_SWITCH,     /* Go has changed stacks, and the copy lacks the one that it came from */
    RULE_NONE,          /* so only the frame pointer is left to try */
    RULE_NO_BINARY,     /* the same, for lack of the file */
};

struct rule {
    enum rule_kind kind;
    bool is_signal_frame;
    bool runs_python; /* it is in CPython's eval loop */
    /* These three hold of the next address, where that is a return address. See entry_points.h. */
    bool is_planted;
    bool is_stand_in; /* planted too, but the stack goes on */
    bool may_be_root; /* whatever its table says: it starts the program, or its thread exits there */
    /* The canonical frame address, which is the caller's stack pointer. */
    u8 cfa_register;
    i32 cfa_offset;
    struct expression cfa_expression;
    u32 count;
    struct recovery recoveries[];
};

/* Zero, with an architecture, is ready for use. */
struct rule_cache {
    const struct architecture *architecture;
    MAP(const struct rule *) by_place;
    MAP(Dwarf_CFI *) tables; /* .eh_frame, by binary */
    struct string_table distinct;
};

const struct rule *rule_cache_learn(struct rule_cache *cache, struct binary *binary, u64 offset);

static inline const struct rule *rule_cache_find(struct rule_cache *cache, struct binary *binary, u64 offset)
{
    const struct rule *const *known = map_find(&cache->by_place, binary->id, offset);
    return LIKELY(known) ? *known : rule_cache_learn(cache, binary, offset);
}

void rule_cache_deinit(struct rule_cache *cache);
