#include "profile/stack_tree.h"

struct known_step {
    u64 address;
    u32 mode, node;
};

/* A thread's last stack, outermost first. The next one nearly always starts in the same way. */
struct recent_stack {
    VECTOR_OF(struct known_step);
    u32 process_version, kernel_version;
    enum stack_end end;
};

/* A precise sample's chain starts a few instructions later than the sample itself. */
static void start_at_sample(struct stack *stack, const struct sample *sample)
{
    struct step own = {sample->ip, sample->cpu_mode};
    *vector_splice(stack, 0, stack->count && stack->items[0].mode == own.mode, 1) = own;
}

/* Past the program's first function, a chain of frame pointers often goes on for a frame or two of rubbish. So a whole
 * stack is one with such a function anywhere this near to its outer end. */
enum { NEAR_THE_END = 4 };

static ALWAYS_INLINE u32 intern_stack(struct stack_tree *tree, struct places *places, const struct tasks *tasks, const struct thread *thread, const struct stack *stack)
{
    if (UNLIKELY(thread->slot >= tree->recent.count))
        vector_extend(&tree->recent, thread->slot + 1 - tree->recent.count);
    struct recent_stack *recent = &tree->recent.items[thread->slot];
    if (recent->process_version != thread->process->version || recent->kernel_version != tasks->kernel_version || recent->end != stack->end)
        *recent = (struct recent_stack){recent->items, 0, recent->capacity, thread->process->version, tasks->kernel_version, stack->end};

    const struct step *outermost = vector_last(stack);
    size_t depth = 0, shared = MIN(recent->count, stack->count);
    while (depth < shared && recent->items[depth].address == (outermost - depth)->address && recent->items[depth].mode == (outermost - depth)->mode)
        depth++;
    vector_reserve(recent, stack->count);
    u32 node = depth ? recent->items[depth - 1].node : STACK_ROOT + stack->end;
    for (; depth < stack->count; depth++) {
        const struct step *step = outermost - depth;
        struct stack_node next = {node, places_intern(places, location_at(tasks, thread, (u32)step->mode, step->address))};
        node = id_map_intern(&tree->nodes.index, next.caller, next.location, (u32)tree->nodes.count);
        if (node == tree->nodes.count)
            vector_push(&tree->nodes, next);
        recent->items[depth] = (struct known_step){step->address, (u32)step->mode, node};
    }
    recent->count = stack->count;
    if (UNLIKELY(node >= tree->samples.count))
        vector_extend(&tree->samples, tree->nodes.count - tree->samples.count);
    return node;
}

/* A chain that the kernel has cut ends wherever it happened to be. */
static enum stack_end end_of(const struct stack *stack)
{
    return stack->end == STACK_UNJUDGED && stack->count >= STACK_KERNEL_LIMIT ? STACK_TOO_DEEP : stack->end;
}

u32 stack_tree_add(struct stack_tree *tree, struct places *places, const struct tasks *tasks, const struct hit *hit)
{
    struct stack *stack = &tree->stack;
    stack_read(stack, tasks, hit);
    if (UNLIKELY(!stack->count || stack->items[0].address != hit->sample->ip))
        start_at_sample(stack, hit->sample);
    stack->end = sample_has_stack(hit->sample) ? end_of(stack) : STACK_WHOLE;
    u32 node = intern_stack(tree, places, tasks, hit->thread, stack);
    tree->samples.items[node] += sample_has_stack(hit->sample);
    return node;
}

void stack_tree_count_end(struct stack_tree *tree, struct places *places, const struct tasks *tasks, const struct thread *thread, const struct stack *stack)
{
    struct step nowhere = {0};
    struct stack outer = {.items = &nowhere, .count = 1, .end = end_of(stack)};
    if (stack->count && outer.end == STACK_UNJUDGED) {
        outer.count = MIN(stack->count, NEAR_THE_END);
        outer.items = stack->items + stack->count - outer.count;
    }
    tree->last = intern_stack(tree, places, tasks, thread, &outer);
    tree->samples.items[tree->last]++;
}

void stack_tree_deinit(struct stack_tree *tree)
{
    FOR_EACH (recent, &tree->recent)
        vector_deinit(recent);
    vector_deinit(&tree->recent);
    vector_deinit(&tree->samples);
    stack_deinit(&tree->stack);
    map_deinit(&tree->nodes);
}

struct verdict {
    u8 end;
    u8 frames_to_try;
};

/* The verdict on a stack, from that on its callers. */
static struct verdict judge_node(const struct stack_node *node, struct verdict outer, struct places *places)
{
    if (node->caller >= STACK_ROOT)
        outer = (struct verdict){(u8)(node->caller - STACK_ROOT), node->caller == STACK_ROOT + STACK_UNJUDGED ? NEAR_THE_END : 0};
    if (!outer.frames_to_try)
        return outer;
    enum stack_end end = stack_judge(places, node->location);
    if (end == STACK_WHOLE)
        return (struct verdict){STACK_WHOLE, 0};
    return (struct verdict){node->caller >= STACK_ROOT ? (u8)end : outer.end, (u8)(outer.frames_to_try - 1)};
}

u8 *stack_tree_judge(const struct stack_tree *tree, struct places *places)
{
    u8 *ends = NEW_ARRAY(u8, tree->nodes.count);
    AUTO_FREE struct verdict *verdicts = NEW_ARRAY(struct verdict, tree->nodes.count);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const struct stack_node *node = &tree->nodes.items[i];
        verdicts[i] = judge_node(node, verdicts[node->caller < STACK_ROOT ? node->caller : i], places);
        ends[i] = verdicts[i].end;
    }
    return ends;
}

static struct verdict judge_from(const struct stack_tree *tree, struct places *places, u32 node)
{
    if (node >= STACK_ROOT)
        return (struct verdict){0};
    return judge_node(&tree->nodes.items[node], judge_from(tree, places, tree->nodes.items[node].caller), places);
}

enum stack_end stack_tree_last_end(const struct stack_tree *tree, struct places *places)
{
    return judge_from(tree, places, tree->last).end;
}

struct stack_health stack_tree_health(const struct stack_tree *tree, struct places *places)
{
    struct stack_health health = {0};
    AUTO_FREE u8 *ends = stack_tree_judge(tree, places);
    for (size_t i = 0; i < tree->samples.count; i++)
        health.samples[ends[i]] += tree->samples.items[i];
    return health;
}
