/* Whether a stack that does not say how it ended is whole, going by its outermost frame. It keeps no state,
 * and any thread may ask. */
#pragma once

#include "unwind/unwinder.h"

/* STACK_WHOLE, STACK_UNJUDGED for lack of symbols, or else STACK_NO_FRAME_POINTER. It loads the binary. */
enum stack_end stack_judge(struct binary *binary, u64 offset);

/* The same in a binary that is loaded, given the symbol at the offset or NULL. */
enum stack_end stack_judge_in(struct binary *binary, u64 offset, const struct symbol *symbol);

/* Whether two places in one function of a loaded binary may be judged differently. */
bool stack_judge_needs_offset(const struct binary *binary);
