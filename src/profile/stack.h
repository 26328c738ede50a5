/* One sample's call stack as plain addresses, however it was recorded: as a call chain, with a deferred part,
 * or as a copy of the stack that has to be unwound. Zero is ready for use, and is meant to be used again. */
#pragma once

#include "profile/places.h"
#include "profile/replay.h"
#include "unwind/unwinder.h"

/* The kernel's usual limit on a call chain. */
enum { KERNEL_CHAIN_LIMIT = 127 };

struct step {
    u64 address;
    u64 mode; /* as a location's */
};

struct stack {
    VECTOR_OF(struct step); /* innermost first; none if the sample has no stack */
    enum stack_end end;
    u32 limit; /* on its depth; 0 for none */
    struct unwinder *unwinder;
};

void stack_read(struct stack *stack, const struct tasks *tasks, const struct hit *hit);
void stack_deinit(struct stack *stack);

static inline bool sample_has_stack(const struct sample *sample)
{
    return sample->fields & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

/* Whether stack_read would give just the frames of the sample's call chain. */
static inline bool stack_is_just_chain(const struct stack *stack, const struct hit *hit)
{
    struct words chain = hit->sample->tail.callchain;
    return !(hit->sample->fields & PERF_SAMPLE_STACK_USER) && !chain_is_deferred(chain) &&
           chain.count < KERNEL_CHAIN_LIMIT && (!stack->limit || chain.count <= stack->limit);
}

/* How a recorder that has unwound a stack says why it ended, in a way that other tools pass over: the chain
 * ends in so many PERF_CONTEXT_USER markers. */
static inline size_t stack_end_markers(enum stack_end end)
{
    return 2 + (size_t)end;
}
