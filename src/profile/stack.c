#include "profile/stack.h"

static void add_chain(struct stack *stack, struct words chain, u64 mode)
{
    vector_reserve(stack, stack->count + chain.count + 1);
    struct step *next = stack->items + stack->count;
    for (size_t i = 0; i < chain.count; i++) {
        u64 address = words_at(chain, i);
        if (UNLIKELY(address >= PERF_CONTEXT_MAX)) {
            mode = cpu_mode_of_context(address);
            continue;
        }
        *next++ = (struct step){address, mode};
        mode |= LOCATION_IS_RETURN;
    }
    size_t markers = 0;
    while (markers < chain.count && words_at(chain, chain.count - 1 - markers) == PERF_CONTEXT_USER)
        markers++;
    stack->count = (size_t)(next - stack->items);
    if (markers >= stack_end_markers(0) && markers < stack_end_markers(STACK_END_COUNT))
        stack->end = (enum stack_end)(markers - stack_end_markers(0));
}

static void add_unwound(struct stack *stack, const struct tasks *tasks, const struct hit *hit)
{
    if (!stack->unwinder)
        stack->unwinder = unwinder_create(tasks->binaries);
    const struct unwinding *unwinding =
        unwinder_run(stack->unwinder, &hit->thread->process->space, &hit->sample->tail);
    /* Inside exec, the registers are still those of a program that has gone. */
    if (stack->count && unwinding->count && !hit->sample->tail.user_stack.size &&
        !address_space_find(&hit->thread->process->space, unwinding->items[0])) {
        stack->end = STACK_WHOLE;
        return;
    }
    FOR_EACH (address, unwinding)
        vector_push(stack, (struct step){*address, PERF_RECORD_MISC_USER});
    stack->end = unwinding->end;
}

void stack_read(struct stack *stack, const struct tasks *tasks, const struct hit *hit)
{
    const struct sample_tail *tail = &hit->sample->tail;
    struct words chain = tail->callchain;
    stack->count = 0;
    stack->end = STACK_UNJUDGED;
    chain.count -= chain_is_deferred(chain) ? 2 : 0;
    add_chain(stack, chain, hit->sample->cpu_mode);
    if (hit->deferred_chain.count)
        add_chain(stack, hit->deferred_chain, PERF_RECORD_MISC_USER);

    bool has_user_part =
        stack->count && (vector_last(stack)->mode & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    if (tail->user_registers.values.count && (hit->sample->fields & PERF_SAMPLE_STACK_USER) && !has_user_part)
        add_unwound(stack, tasks, hit);
    if (stack->end == STACK_UNJUDGED && stack->count >= KERNEL_CHAIN_LIMIT)
        stack->end = STACK_TOO_DEEP;
    if (stack->limit && stack->count > stack->limit) {
        stack->count = stack->limit;
        stack->end = STACK_PAST_MAX_STACK;
    }
}

void stack_deinit(struct stack *stack)
{
    vector_deinit(stack);
    unwinder_cleanup(&stack->unwinder);
}
