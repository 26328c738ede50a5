/* Lends each sample the means to read its stack. Unwinding is costly and many samples are filtered out, so
 * the stack is read only when the first consumer asks for it. */
#include "replay/stacks/stack.h"
#include "replay/stages/stage.h"

struct stacks {
    const struct consumer *next;
    struct stack_reader reader;
};

static void *create(const struct stage_context *context)
{
    if (!fields_have_stack(schema_sample_fields(context->schema)))
        return NULL;
    struct stacks *stacks = NEW(struct stacks);
    stacks->next = context->next;
    stack_reader_init(&stacks->reader, context->schema, context->settings,
                      context->tasks->binaries->architecture);
    return stacks;
}

static void destroy(void *state)
{
    struct stacks *stacks = state;
    stack_reader_deinit(&stacks->reader);
    free(stacks);
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    struct stacks *stacks = state;
    struct stream_sample with_reader = *sample;
    with_reader.stack_reader = &stacks->reader;
    stacks->reader.has_read = false;
    return consumer_take(stacks->next, &with_reader);
}

const struct stage stacks_stage = {
    .create = create,
    .destroy = destroy,
    .take_sample = take_sample,
};
