#include "replay/stacks/stack.h"

#include "replay/stacks/stack_judge.h"
#include "unwind/architecture.h"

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
    return data->tail.user_registers.values.count && !has_user_part;
}

static void add_unwound(struct stack_reader *reader, const struct stream_sample *sample)
{
    struct stack *stack = &reader->stack;
    const struct address_space *space = &sample->thread->process->space;
    if (!reader->unwinder)
        reader->unwinder = unwinder_create(sample->tasks->binaries);
    unwinder_know_jit_code(reader->unwinder, &sample->thread->process->jit, reader->guide);
    const struct unwinding *unwinding = unwinder_run(reader->unwinder, space, &sample->data->tail);

    /* Inside exec, the registers are still those of a program that has gone. */
    bool is_inside_exec = stack->count && unwinding->count && !sample->data->tail.user_stack.size &&
                          !address_space_find(space, unwinding->items[0]);
    if (is_inside_exec) {
        stack->end = STACK_WHOLE;
        return;
    }
    stack->unwinding = unwinding;
    stack->unwinding_start = stack->count;
    FOR_EACH (address, unwinding)
        vector_push(stack, (struct stack_address){*address, PERF_RECORD_MISC_USER});
    stack->end = unwinding->end;
}

struct location stack_outermost_frame(const struct stack *stack, const struct stream_sample *sample)
{
    struct location location = {.binary = UNKNOWN_BINARY};
    for (size_t i = stack->count; i-- && location.binary == UNKNOWN_BINARY;)
        location = location_at(sample->tasks, sample->thread, stack->items[i].mode, stack->items[i].address);
    return location;
}

/* The stack's count if it has none, as in a thread of the kernel. */
static size_t first_user_frame(const struct stack *stack)
{
    size_t first = 0;
    while (first < stack->count && cpu_mode_of(stack->items[first].mode) != PERF_RECORD_MISC_USER)
        first++;
    return first;
}

/* An LBR that is not full may still have lost calls: those that a deeper stack has pushed out. */
static enum stack_end judge_lbr_calls(const struct stack_reader *reader, const struct stream_sample *sample)
{
    enum { USUAL_DEPTH = 32 };
    struct location outermost = stack_outermost_frame(&reader->stack, sample);
    enum stack_end end = stack_judge(sample->tasks->binaries->items[outermost.binary], outermost.offset);
    size_t depth = reader->settings->lbr_depth ? reader->settings->lbr_depth : USUAL_DEPTH;
    bool is_full = sample->data->tail.branches.count / BRANCH_WORDS >= depth;
    if (end == STACK_WHOLE || (end == STACK_UNJUDGED && !is_full))
        return end;
    return STACK_PAST_LBR;
}

/* The LBR has the calls in user space that have not returned. They take the place of the callers that the
 * kernel has found by frame pointer. */
static void take_lbr_calls(struct stack_reader *reader, const struct stream_sample *sample)
{
    struct stack *stack = &reader->stack;
    const struct sample *data = sample->data;
    size_t first = first_user_frame(stack);
    if (first == stack->count)
        return;
    stack->count = first + 1;
    /* The LBR of a precise sample is from the moment of its address, and its chain from a later one. */
    if (data->cpu_mode == PERF_RECORD_MISC_USER && (data->fields & PERF_SAMPLE_IP))
        stack->items[first].address = data->ip;

    for (size_t i = 0; i < data->tail.branches.count / BRANCH_WORDS; i++) {
        u64 call = branch_at(data->tail.branches, i).from;
        bool is_in_kernel = call & BIT(63);
        if (call && !is_in_kernel)
            vector_push(stack, (struct stack_address){call, PERF_RECORD_MISC_USER});
    }
    if (!reader->settings->takes_rough_stacks)
        stack->end = judge_lbr_calls(reader, sample);
}

static bool chain_skips_caller(struct stack_reader *reader, const struct stream_sample *sample, size_t first,
                               u64 link_register)
{
    const struct stack *stack = &reader->stack;
    if (!reader->leaf_finder)
        reader->leaf_finder = leaf_finder_create(sample->tasks);
    struct chain_start start = {.pc = stack->items[first].address,
                                .first_return =
                                    first + 1 < stack->count ? stack->items[first + 1].address : 0};
    return leaf_finder_chain_skips(reader->leaf_finder, sample->thread, start, link_register);
}

static void add_caller_of_leaf(struct stack_reader *reader, const struct stream_sample *sample)
{
    struct stack *stack = &reader->stack;
    size_t first = first_user_frame(stack);
    u64 link_register = link_register_of(&sample->data->tail.user_registers, sample->thread);
    if (first == stack->count || !link_register)
        return;
    if (reader->settings->takes_rough_stacks || chain_skips_caller(reader, sample, first, link_register))
        *vector_splice(stack, first + 1, 0, 1) =
            (struct stack_address){link_register, PERF_RECORD_MISC_USER | LOCATION_IS_RETURN};
}

static bool has_lbr_calls(const struct sample_layout *layout)
{
    return (layout->fields & PERF_SAMPLE_BRANCH_STACK) &&
           (layout->branch_format & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/* Completes the call chain with what else the sample has. */
static void add_to_chain(struct stack_reader *reader, const struct stream_sample *sample)
{
    u64 fields = sample->data->fields & reader->adding_fields;
    if (fields & PERF_SAMPLE_STACK_USER) {
        if (needs_unwinding(&reader->stack, sample->data))
            add_unwound(reader, sample);
    } else if (has_lbr_calls(&reader->schema->formats.items[sample->event].layout)) {
        take_lbr_calls(reader, sample);
    } else if (fields & PERF_SAMPLE_REGS_USER) {
        add_caller_of_leaf(reader, sample);
    }
}

static void cut_to_max_stack(struct stack_reader *reader)
{
    if (reader->max_stack && reader->stack.count > reader->max_stack) {
        reader->stack.count = reader->max_stack;
        reader->stack.end = STACK_PAST_MAX_STACK;
    }
}

/* Whether the event asked the kernel for the kernel's frames alone, as --kernel-callchains does. */
static bool omits_user_stack(const struct perf_event_attr *attr)
{
    return attr->exclude_callchain_user && !(attr->sample_type & PERF_SAMPLE_STACK_USER);
}

static bool has_low_depth_limit(const struct perf_event_attr *attr)
{
    return attr->sample_max_stack && attr->sample_max_stack < KERNEL_CHAIN_LIMIT;
}

/* How a chain of so many frames ended, as far as the event's own settings tell. */
static enum stack_end end_that_event_tells(const struct perf_event_attr *attr, size_t frames)
{
    if (has_low_depth_limit(attr) && frames >= attr->sample_max_stack)
        return STACK_TOO_DEEP;
    return omits_user_stack(attr) ? STACK_WHOLE : STACK_UNJUDGED;
}

static void read_stack(struct stack_reader *reader, const struct stream_sample *sample)
{
    struct stack *stack = &reader->stack;
    struct words chain = sample->data->tail.callchain;
    if (chain_is_deferred(chain))
        chain.count -= DEFERRED_WORDS;
    /* A live session asks for the user part only for the unwinder. */
    if ((sample->data->fields & PERF_SAMPLE_STACK_USER) && sample->tasks->binaries->search.is_live)
        chain = chain_kernel_part(chain);
    stack->count = 0;
    stack->unwinding = NULL;
    stack->end = end_that_chain_tells(chain);
    add_chain(stack, chain, sample->data->cpu_mode);
    if (sample->deferred_chain.count)
        add_chain(stack, sample->deferred_chain, PERF_RECORD_MISC_USER);
    size_t chain_length = stack->count;
    if (sample->data->fields & reader->adding_fields)
        add_to_chain(reader, sample);

    bool is_at_limit = chain_length >= KERNEL_CHAIN_LIMIT || chain_reaches_limit(chain);
    if (stack->end == STACK_UNJUDGED && is_at_limit && stack->count >= chain_length)
        stack->end = STACK_TOO_DEEP;
    if (stack->end == STACK_UNJUDGED &&
        (sample->data->fields & reader->adding_fields & PERF_SAMPLE_CALLCHAIN))
        stack->end =
            end_that_event_tells(&reader->schema->list.events.items[sample->event].attr, chain_length);
    cut_to_max_stack(reader);
}

void stack_reader_replace(struct stack_reader *reader, const struct stack *stack)
{
    vector_assign(&reader->stack, stack);
    reader->stack.end = stack->end;
    reader->stack.unwinding = NULL;
    cut_to_max_stack(reader);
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

const struct stream_sample *sample_move_to_caller(const struct stream_sample *sample, size_t caller,
                                                  struct moved_sample *room)
{
    const struct stack *stack = sample_stack(sample);
    room->stack_reader = *sample->stack_reader;
    room->stack_reader.stack =
        (struct stack){.items = stack->items + caller, .count = stack->count - caller, .end = stack->end};
    room->data = *sample->data;
    room->data.ip = stack->items[caller].address;
    room->data.cpu_mode = stack->items[caller].mode;
    room->sample = *sample;
    room->sample.data = &room->data;
    room->sample.stack_reader = &room->stack_reader;
    return &room->sample;
}

void stack_reader_init(struct stack_reader *reader, const struct schema *schema,
                       const struct replay_settings *settings, const char *architecture)
{
    *reader = (struct stack_reader){.schema = schema,
                                    .settings = settings,
                                    .adding_fields = PERF_SAMPLE_STACK_USER,
                                    .max_stack = settings->max_stack};
    if (architecture_named(architecture) == &aarch64_architecture)
        reader->adding_fields |= PERF_SAMPLE_REGS_USER;
    FOR_EACH (format, &schema->formats)
        if (has_lbr_calls(&format->layout))
            reader->adding_fields |= PERF_SAMPLE_BRANCH_STACK;
    /* Such a chain cannot be judged by its outermost frame, so it too has to be read in full. */
    FOR_EACH (event, &schema->list.events)
        if (omits_user_stack(&event->attr) || has_low_depth_limit(&event->attr))
            reader->adding_fields |= PERF_SAMPLE_CALLCHAIN;
}

void stack_reader_deinit(struct stack_reader *reader)
{
    vector_deinit(&reader->stack);
    unwinder_cleanup(&reader->unwinder);
    leaf_finder_cleanup(&reader->leaf_finder);
}
