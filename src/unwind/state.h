/* A thread's registers in one frame, as far as they are known, and the copy of its stack, which it borrows.
 * Not for use by two threads. */
#pragma once

#include "base/cursor.h"
#include "unwind/architecture.h"

struct unwind_state {
    u64 registers[REGISTER_COUNT];
    u64 known; /* a bit for each */
    struct span stack;
    u64 stack_start;
    bool has_short_words;
    bool ran_past_stack;
};

static inline bool unwind_state_knows(const struct unwind_state *state, unsigned number)
{
    return state->known & BIT(number);
}

/* Reads a word of the stack, and says whether the copy has it. */
static inline bool unwind_state_read(struct unwind_state *state, u64 address, u64 *value)
{
    u64 offset = address - state->stack_start;
    if (LIKELY(offset < state->stack.size &&
               state->stack.size - offset >= word_size(state->has_short_words))) {
        const u8 *word = state->stack.bytes + offset;
        *value = UNLIKELY(state->has_short_words) ? load_u32(word) : load_u64(word);
        return true;
    }
    if (address >= state->stack_start)
        state->ran_past_stack = true;
    return false;
}
