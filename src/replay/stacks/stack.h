/* One sample's call stack as plain addresses, however it was recorded: as a call chain, with a deferred part,
 * with the link register, as an LBR call stack, or as a copy of the stack that has to be unwound. */
#pragma once

#include "replay/settings.h"
#include "replay/stream.h"
#include "unwind/link_register.h"
#include "unwind/unwinder.h"

struct stack_address {
    u64 address;
    u32 mode; /* as a location's */
};

static inline bool stack_address_equal(struct stack_address a, struct stack_address b)
{
    return a.address == b.address && a.mode == b.mode;
}

struct stack {
    VECTOR_OF(struct stack_address); /* innermost first; none if the sample has no stack */
    enum stack_end end;
    const struct unwinding *unwinding; /* from which the frames from `unwinding_start` on came; or NULL */
    size_t unwinding_start;
};

/* The outermost frame has depth 0. */
static inline struct stack_address stack_address_at_depth(const struct stack *stack, size_t depth)
{
    return stack->items[stack->count - 1 - depth];
}

/* Where the callers of the sample's own address start in its stack. The frame before them stands for that
 * address, although the chain of a precise sample starts a few instructions later. */
static inline size_t stack_first_caller(const struct stack *stack, const struct stream_sample *sample)
{
    if (!stack->count)
        return 0;
    struct stack_address innermost = stack->items[0];
    return innermost.address == sample->data->ip || innermost.mode == sample->data->cpu_mode ? 1 : 0;
}

/* Holds the stack of the sample at hand. Not for use by two threads. */
struct stack_reader {
    const struct schema *schema;
    const struct replay_settings *settings;
    u64 adding_fields; /* the PERF_SAMPLE_* that can make a stack differ from its call chain */
    u32 max_stack;     /* or 0 */
    bool has_read;     /* to be cleared for each sample */
    struct stack stack;
    struct unwinder *unwinder;
    const struct unwind_guide *guide; /* for a stage to set; or NULL */
    struct leaf_finder *leaf_finder;
};

/* It borrows the schema and the settings. `architecture` is as architecture_named takes it. */
void stack_reader_init(struct stack_reader *reader, const struct schema *schema,
                       const struct replay_settings *settings, const char *architecture);
void stack_reader_deinit(struct stack_reader *reader);

static inline bool fields_have_stack(u64 sample_fields)
{
    return sample_fields & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

static inline bool sample_has_stack(const struct stream_sample *sample)
{
    return fields_have_stack(sample->data->fields);
}

/* It is read once, however many consumers ask, and lasts as long as the sample. */
const struct stack *sample_stack(const struct stream_sample *sample);

/* Makes sample_stack give a copy of these frames for the sample at hand. */
void stack_reader_replace(struct stack_reader *reader, const struct stack *stack);

/* Room for a sample that has been moved to one of its callers. It owns nothing. */
struct moved_sample {
    struct stream_sample sample;
    struct sample data;
    struct stack_reader stack_reader;
};

/* The sample as if it had been taken at that place in its stack. It lasts as long as the sample itself. */
const struct stream_sample *sample_move_to_caller(const struct stream_sample *sample, size_t caller,
                                                  struct moved_sample *room);

/* The outermost frame that is in any binary; or one in UNKNOWN_BINARY. */
struct location stack_outermost_frame(const struct stack *stack, const struct stream_sample *sample);

/* For a sample that has a stack: whether that has just the addresses of its call chain. */
static inline bool sample_stack_is_just_chain(const struct stream_sample *sample)
{
    struct words chain = sample->data->tail.callchain;
    u32 max_stack = sample->stack_reader->max_stack;
    return !(sample->data->fields & sample->stack_reader->adding_fields) && !chain_is_deferred(chain) &&
           (!max_stack || chain.count <= max_stack);
}

/* How a recorder that has unwound a stack says why it ended, in a way that other tools pass over: the chain
 * ends in so many PERF_CONTEXT_USER markers. */
static inline size_t stack_end_markers(enum stack_end end)
{
    return 2 + (size_t)end;
}
