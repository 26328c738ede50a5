#include "replay/stack.h"

/* The context and the cookie. */
enum { DEFERRED_WORDS = 2 };

static void add_chain(struct stack *stack, struct words chain, u32 mode)
{
    vector_reserve(stack, stack->count + chain.count + 1);
    struct stack_address *next = stack->items + stack->count;
    for (size_t i = 0; i < chain.count; i++) {
        u64 address = words_at(chain, i);
        if (UNLIKELY(address >= PERF_CONTEXT_MAX)) {
            mode = cpu_mode_of_context(address);
            continue;
        }
        *next++ = (struct stack_address){address, mode};
        mode |= LOCATION_IS_RETURN;
    }
    stack->count = (size_t)(next - stack->items);
}

/* See stack_end_markers. */
static enum stack_end end_that_chain_tells(struct words chain)
{
    size_t markers = 0;
    while (markers < chain.count && words_at(chain, chain.count - 1 - markers) == PERF_CONTEXT_USER)
        markers++;
    if (markers < stack_end_markers(0) || markers >= stack_end_markers(STACK_END_COUNT))
        return STACK_UNJUDGED;
    return (enum stack_end)(markers - stack_end_markers(0));
}

static bool needs_unwinding(const struct stack *stack, const struct sample *data)
{
    bool has_user_part = stack->count && cpu_mode_of(vector_last(stack)->mode) == PERF_RECORD_MISC_USER;
    return (data->fields & PERF_SAMPLE_STACK_USER) && data->tail.user_registers.values.count &&
           !has_user_part;
}

static void add_unwound(struct stack_reader *reader, const struct stream_sample *sample)
{
    struct stack *stack = &reader->stack;
    const struct address_space *space = &sample->thread->process->space;
    if (!reader->unwinder)
        reader->unwinder = unwinder_create(sample->tasks->binaries);
    const struct unwinding *unwinding = unwinder_run(reader->unwinder, space, &sample->data->tail);

    /* Inside exec, the registers are still those of a program that has gone. */
    bool is_inside_exec = stack->count && unwinding->count && !sample->data->tail.user_stack.size &&
                          !address_space_find(space, unwinding->items[0]);
    if (is_inside_exec) {
        stack->end = STACK_WHOLE;
        return;
    }
    FOR_EACH (address, unwinding)
        vector_push(stack, (struct stack_address){*address, PERF_RECORD_MISC_USER});
    stack->end = unwinding->end;
}

static void read_stack(struct stack_reader *reader, const struct stream_sample *sample)
{
    struct stack *stack = &reader->stack;
    struct words chain = sample->data->tail.callchain;
    if (chain_is_deferred(chain))
        chain.count -= DEFERRED_WORDS;
    stack->count = 0;
    stack->end = end_that_chain_tells(chain);
    add_chain(stack, chain, sample->data->cpu_mode);
    if (sample->deferred_chain.count)
        add_chain(stack, sample->deferred_chain, PERF_RECORD_MISC_USER);
    if (needs_unwinding(stack, sample->data))
        add_unwound(reader, sample);

    if (stack->end == STACK_UNJUDGED && stack->count >= KERNEL_CHAIN_LIMIT)
        stack->end = STACK_TOO_DEEP;
    if (reader->max_stack && stack->count > reader->max_stack) {
        stack->count = reader->max_stack;
        stack->end = STACK_PAST_MAX_STACK;
    }
}

const struct stack *sample_stack(const struct stream_sample *sample)
{
    static const struct stack none = {.end = STACK_UNJUDGED};
    struct stack_reader *reader = sample->stack_reader;
    if (!reader)
        return &none;
    if (!reader->has_read)
        read_stack(reader, sample);
    reader->has_read = true;
    return &reader->stack;
}

void stack_reader_deinit(struct stack_reader *reader)
{
    vector_deinit(&reader->stack);
    unwinder_cleanup(&reader->unwinder);
}
