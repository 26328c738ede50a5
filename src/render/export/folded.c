#include "render/export/folded.h"

#include "base/io/escape.h"

static bool looks_like_number(const char *word)
{
    return word[strspn(word, "0123456789.")] == '\0';
}

/* A semicolon would end the frame, and a number after a space would pass for a weight. */
static char *folded_name(const char *name)
{
    SCOPED(output) safe = {0};
    output_escaped(&safe, *name ? name : "[unnamed]");
    char *text = output_take(&safe);
    for (char *next = text; *next; next++)
        if (*next == ';')
            *next = ':';
    char *last_space = strrchr(text, ' ');
    if (last_space && looks_like_number(last_space + 1))
        *last_space = '_';
    return text;
}

/* The frames from the root to one node after another. */
struct folded_stack {
    struct output text;
    VECTOR(size_t) ends; /* in the text, of each frame */
};

static void folded_stack_deinit(struct folded_stack *stack)
{
    output_deinit(&stack->text);
    vector_deinit(&stack->ends);
}

/* Drops the frames from that depth on, and adds one there. */
static void set_innermost(struct folded_stack *stack, u32 depth, const char *name)
{
    stack->ends.count = depth;
    stack->text.size = 0;
    if (depth > 0) {
        ASSUME(stack->ends.items);
        stack->text.size = *vector_last(&stack->ends);
        output_char(&stack->text, ';');
    }
    output_text(&stack->text, name);
    vector_push(&stack->ends, stack->text.size);
}

static bool has_samples(struct sampled *const *weights, size_t count, u32 node)
{
    for (size_t set = 0; set < count; set++)
        if (weights[set][node].samples)
            return true;
    return false;
}

static void write_periods(struct sampled *const *weights, size_t count, u32 node, struct output *output)
{
    for (size_t set = 0; set < count; set++) {
        output_char(output, ' ');
        output_decimal(output, u64_from_double(weights[set][node].period), 0);
    }
    output_char(output, '\n');
}

void folded_write(const struct flame *flame, struct sampled *const *weights, size_t count,
                  struct output *output)
{
    SCOPED(text_list) names = {0};
    FOR_EACH (function, &flame->functions)
        vector_push(&names, folded_name(function->name));
    SCOPED(flame_walk) walk;
    flame_walk_init(&walk, flame);
    SCOPED(folded_stack) stack = {0};
    for (size_t i = 0; i < flame->tree.count && !output->errnum; i++) {
        u32 node = walk.nodes[i];
        ASSUME(names.items);
        set_innermost(&stack, walk.depths[node], names.items[flame->tree.items[node].item]);
        if (has_samples(weights, count, node)) {
            output_bytes(output, stack.text.bytes, stack.text.size);
            write_periods(weights, count, node, output);
        }
    }
}
