#include "profile/stack_tree.h"

struct known_step {
    struct step step;
    struct location location;
    u64 hash;
    u32 node; /* NO_ID until it has been looked for */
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

static inline u64 hash_step(u64 caller, struct location location)
{
    unsigned __int128 product = (unsigned __int128)(caller ^ 0xa0761d6478bd642fULL ^ location_scope(location)) * (location.offset ^ 0xe7037ed1a0b428dbULL);
    return (u64)(product >> 64) ^ (u64)product ^ (caller << 23 | caller >> 41);
}

static struct recent_stack *recent_of(struct stack_tree *tree, const struct tasks *tasks, const struct thread *thread, enum stack_end end)
{
    if (UNLIKELY(thread->slot >= tree->recent.count))
        vector_extend(&tree->recent, thread->slot + 1 - tree->recent.count);
    struct recent_stack *recent = &tree->recent.items[thread->slot];
    if (recent->process_version != thread->process->version || recent->kernel_version != tasks->kernel_version || recent->end != end)
        *recent = (struct recent_stack){recent->items, 0, recent->capacity, thread->process->version, tasks->kernel_version, end};
    return recent;
}

/* Looks from the innermost frame outwards for one that is known, and then adds the rest. */
static u32 find_nodes(struct stack_tree *tree, struct places *places, struct recent_stack *recent)
{
    size_t depth = recent->count;
    for (; depth; depth--) {
        struct known_step *known = &recent->items[depth - 1];
        if (known->node != NO_ID || (known->node = id_map_find(&tree->nodes.index, (u32)known->location.offset, known->hash)) != NO_ID)
            break;
        id_map_prefetch(&places->locations.index, location_scope(known->location), known->location.offset);
    }
    u32 node = depth ? recent->items[depth - 1].node : STACK_ROOT + recent->end;
    for (; depth < recent->count; depth++) {
        struct known_step *known = &recent->items[depth];
        struct stack_node fresh = {node, places_intern(places, known->location)};
        node = known->node = (u32)tree->nodes.count;
        id_map_set(&tree->nodes.index, (u32)known->location.offset, known->hash, node);
        vector_push(&tree->nodes, fresh);
    }
    return node;
}

u32 stack_tree_add(struct stack_tree *tree, struct places *places, const struct tasks *tasks, const struct hit *hit, struct stack *stack)
{
    enum { PREFETCHED = 3 };
    if (UNLIKELY(!stack->count || stack->items[0].address != hit->sample->ip))
        start_at_sample(stack, hit->sample);
    struct recent_stack *recent = recent_of(tree, tasks, hit->thread, sample_has_stack(hit->sample) ? stack->end : STACK_WHOLE);
    vector_reserve(recent, stack->count);

    const struct step *outermost = vector_last(stack);
    size_t depth = 0, shared = MIN(recent->count, stack->count);
    while (depth < shared && recent->items[depth].step.address == (outermost - depth)->address && recent->items[depth].step.mode == (outermost - depth)->mode)
        depth++;
    struct mapping_memo memo = {0};
    for (u64 hash = depth ? recent->items[depth - 1].hash : recent->end; depth < stack->count; depth++) {
        struct step step = *(outermost - depth);
        struct location location = location_near(&memo, tasks, hit->thread, (u32)step.mode, step.address);
        hash = hash_step(hash, location);
        recent->items[depth] = (struct known_step){step, location, hash, NO_ID};
        if (depth + PREFETCHED >= stack->count)
            id_map_prefetch(&tree->nodes.index, (u32)location.offset, hash);
    }
    recent->count = stack->count;
    return find_nodes(tree, places, recent);
}

void stack_tree_deinit(struct stack_tree *tree)
{
    FOR_EACH (recent, &tree->recent)
        vector_deinit(recent);
    vector_deinit(&tree->recent);
    map_deinit(&tree->nodes);
}

u8 *stack_tree_judge(const struct stack_tree *tree, struct places *places)
{
    enum { STILL_OPEN = 0x80 };
    u8 *ends = NEW_ARRAY(u8, tree->nodes.count);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const struct stack_node *node = &tree->nodes.items[i];
        if (node->caller < STACK_ROOT)
            ends[i] = ends[node->caller];
        else
            ends[i] = node->caller == STACK_ROOT + STACK_UNJUDGED ? STILL_OPEN | STACK_NO_FRAME_POINTER : (u8)(node->caller - STACK_ROOT);
        struct location location = places->locations.items[node->location];
        if ((ends[i] & STILL_OPEN) && location.binary != UNKNOWN_BINARY)
            ends[i] = (u8)stack_judge(places->binaries, location);
    }
    for (size_t i = 0; i < tree->nodes.count; i++)
        ends[i] &= STILL_OPEN - 1;
    return ends;
}
