#include "profile/stack.h"


static void add_chain(struct stack *stack, struct words chain, u64 mode)
{
    vector_reserve(stack, stack->count + chain.count + 1);
    struct step *next = stack->items + stack->count;
    size_t markers = 0;
    for (size_t i = 0; i < chain.count; i++) {
        u64 address = words_at(chain, i);
        if (UNLIKELY(address >= PERF_CONTEXT_MAX)) {
            mode = cpu_mode_of_context(address);
            markers = address == PERF_CONTEXT_USER ? markers + 1 : 0;
            continue;
        }
        *next++ = (struct step){address, mode};
        mode |= LOCATION_IS_RETURN;
        markers = 0;
    }
    stack->count = (size_t)(next - stack->items);
    if (markers >= stack_end_markers(0) && markers < stack_end_markers(STACK_END_COUNT))
        stack->end = (enum stack_end)(markers - stack_end_markers(0));
}

static void add_unwound(struct stack *stack, const struct tasks *tasks, const struct hit *hit)
{
    if (!stack->unwinder)
        stack->unwinder = unwinder_create(tasks->binaries);
    const struct unwinding *unwinding = unwinder_run(stack->unwinder, &hit->thread->process->space, &hit->sample->tail);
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

    bool has_user_part = stack->count && (vector_last(stack)->mode & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    if (tail->user_registers.values.count && (hit->sample->fields & PERF_SAMPLE_STACK_USER) && !has_user_part)
        add_unwound(stack, tasks, hit);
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

enum stack_end stack_judge(struct places *places, u32 outermost)
{
    /* The C library keeps no frame pointer, so a whole chain ends where it calls the program. */
    static const char *const first_callers[] = {"main", "__libc_start_call_main", "__libc_start_main", "__libc_start_main_impl", "__libc_init", "start_thread", "__start_thread",
                                                "runtime.goexit.abi0", "runtime.goexit", "ret_from_fork", "ret_from_fork_asm", "common_startup_64",
                                                "secondary_startup_64_no_verify", "__primary_switched", "__secondary_switched"};
    const struct binary *binary = places_binary_of(places, outermost);
    u32 function = places_function_of(places, outermost);
 const struct symbol *symbol = places->functions.items[function].symbol;
    if (symbol && (is_entry_point(symbol->name) || text_is_among(symbol->name, first_callers, COUNT_OF(first_callers))))
        return STACK_WHOLE;
    bool is_in_libc = text_after(binary->name, "libc.so") || text_after(binary->name, "libc-") || text_after(binary->name, "libpthread");
    return !symbol && (is_in_libc || binary->problem) ? STACK_UNJUDGED : STACK_NO_FRAME_POINTER;
}

static const struct {
    const char *name, *cause;
} ends[STACK_END_COUNT] = {
    [STACK_WHOLE] = {"complete", NULL},
    [STACK_COPY_TOO_SHORT] = {"stack copy too short", "ran past the copy of the stack (--call-graph dwarf,65528 copies the most, and fp needs no copy)"},
    [STACK_NO_RULE] = {"no unwind tables", "met code with neither unwind tables nor a frame pointer (build it with -fasynchronous-unwind-tables)"},
    [STACK_NO_BINARY] = {"binary missing", "met a binary that is missing (see --symfs)"},
    [STACK_TOO_DEEP] = {"too deep", "reached the limit on depth (raise kernel.perf_event_max_stack, or record with --call-graph dwarf)"},
    [STACK_NO_FRAME_POINTER] = {"no frame pointer", "met code without frame pointers (record with --call-graph dwarf)"},
    [STACK_PAST_MAX_STACK] = {"--max-stack", "were cut by --max-stack"},
    [STACK_UNJUDGED] = {"not known", "end in code that has no symbols, and may or may not be complete (--call-graph dwarf can tell)"},
};

const char *stack_end_name(enum stack_end end)
{
    return ends[end].name;
}

void stack_health_explain(const struct stack_health *health, struct notes *notes)
{
    u64 total = 0;
    for (size_t end = 0; end < STACK_END_COUNT; end++)
        total += health->samples[end];
    if (!total)
        return;
    /* Rounded down, so that 100% means every one. */
    SCOPED(output) text = {0};
    u64 whole = (u64)((double)health->samples[STACK_WHOLE] * 10000 / (double)total);
    output_format(&text, "%llu.%02llu%% of stacks are complete", whole / 100, whole % 100);
    for (size_t end = STACK_WHOLE + 1; end < STACK_END_COUNT; end++)
        if (health->samples[end])
            output_format(&text, "; %.2f%% %s", MAX(100.0 * (double)health->samples[end] / (double)total, 0.01), ends[end].cause);
    notes_add(notes, "%s.", output_peek(&text));
}
