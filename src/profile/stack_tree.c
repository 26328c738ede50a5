#include "profile/stack_tree.h"

struct known_step {
    struct step step;
    struct location location;
    u64 hash;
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
    unsigned __int128 product =
        (unsigned __int128)(caller ^ 0xa0761d6478bd642fULL ^ location_scope(location)) *
        (location.offset ^ 0xe7037ed1a0b428dbULL);
    return (u64)(product >> 64) ^ (u64)product ^ (caller << 23 | caller >> 41);
}

static struct recent_stack *recent_of(struct stack_tree *tree, const struct tasks *tasks,
                                      const struct thread *thread, enum stack_end end)
{
    if (UNLIKELY(thread->slot >= tree->recent.count))
        vector_extend(&tree->recent, thread->slot + 1 - tree->recent.count);
    struct recent_stack *recent = &tree->recent.items[thread->slot];
    if (recent->process_version != thread->process->version ||
        recent->kernel_version != tasks->kernel_version || recent->end != end)
        *recent = (struct recent_stack){recent->items,         0,  recent->capacity, thread->process->version,
                                        tasks->kernel_version, end};
    return recent;
}

struct noted_stack stack_tree_note(struct stack_tree *tree, const struct tasks *tasks, const struct hit *hit,
                                   struct stack *stack)
{
    if (UNLIKELY(!stack->count || stack->items[0].address != hit->sample->ip))
        start_at_sample(stack, hit->sample);
    struct recent_stack *recent =
        recent_of(tree, tasks, hit->thread, sample_has_stack(hit->sample) ? stack->end : STACK_WHOLE);
    vector_reserve(recent, stack->count);

    const struct step *outermost = vector_last(stack);
    size_t depth = 0, shared = MIN(recent->count, stack->count);
    while (depth < shared && recent->items[depth].step.address == (outermost - depth)->address &&
           recent->items[depth].step.mode == (outermost - depth)->mode)
        depth++;
    size_t first = depth - (depth > 0);
    struct noted_stack noted = {depth ? recent->items[first].hash : recent->end, (u32)tree->noted.count,
                                (u32)(stack->count - first), STACK_ROOT + recent->end};
    for (struct mapping_memo memo = {0}; depth < stack->count; depth++) {
        struct step step = *(outermost - depth);
        struct location location = location_near(&memo, tasks, hit->thread, (u32)step.mode, step.address);
        noted.hash = hash_step(noted.hash, location);
        recent->items[depth] = (struct known_step){step, location, noted.hash};
    }
    recent->count = stack->count;
    memcpy(vector_splice(&tree->noted, noted.first, 0, noted.count), recent->items + first,
           noted.count * sizeof *recent->items);
    return noted;
}

void stack_tree_prefetch(const struct stack_tree *tree, const struct places *places,
                         const struct noted_stack *stack)
{
    enum { USUALLY_NEW = 4 };
    for (size_t i = stack->count - MIN(stack->count, USUALLY_NEW); i < stack->count; i++) {
        const struct known_step *known = &tree->noted.items[stack->first + i];
        id_map_prefetch(&tree->nodes.index, (u32)known->location.offset, known->hash);
        id_map_prefetch(&places->locations.index, location_scope(known->location), known->location.offset);
    }
}

/* Looks from the innermost frame outwards for one that is known, and then adds the rest. */
u32 stack_tree_add(struct stack_tree *tree, struct places *places, const struct noted_stack *stack)
{
    const struct known_step *first = tree->noted.items + stack->first, *end = first + stack->count,
                            *next = end;
    u32 node = NO_ID;
    while (next > first &&
           (node = id_map_find(&tree->nodes.index, (u32)next[-1].location.offset, next[-1].hash)) == NO_ID)
        next--;
    for (node = node != NO_ID ? node : stack->root; next < end; next++) {
        vector_push(&tree->nodes, (struct stack_node){node, places_intern(places, next->location)});
        node = (u32)tree->nodes.count - 1;
        id_map_set(&tree->nodes.index, (u32)next->location.offset, next->hash, node);
    }
    return node;
}

u32 stack_tree_take_in(struct stack_tree *tree, const struct stack_tree *other, const u32 *locations)
{
    u32 first = (u32)tree->nodes.count;
    FOR_EACH (node, &other->nodes)
        vector_push(&tree->nodes, (struct stack_node){node->caller + (node->caller < STACK_ROOT ? first : 0),
                                                      locations[node->location]});
    return first;
}

void stack_tree_deinit(struct stack_tree *tree)
{
    FOR_EACH (recent, &tree->recent)
        vector_deinit(recent);
    vector_deinit(&tree->recent);
    vector_deinit(&tree->noted);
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
            ends[i] = node->caller == STACK_ROOT + STACK_UNJUDGED ? STILL_OPEN | STACK_NO_FRAME_POINTER
                                                                  : (u8)(node->caller - STACK_ROOT);
        struct location location = places->locations.items[node->location];
        if ((ends[i] & STILL_OPEN) && location.binary != UNKNOWN_BINARY)
            ends[i] = (u8)stack_judge(places->binaries, location);
    }
    for (size_t i = 0; i < tree->nodes.count; i++)
        ends[i] &= STILL_OPEN - 1;
    return ends;
}
