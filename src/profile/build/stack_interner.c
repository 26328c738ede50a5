#include "profile/build/stack_interner.h"

/* A node can be found by its hash if its depth is a multiple of LANDMARK_DISTANCE, if its stack had at most
 * FEW_NEW_NODES new nodes, or if it was the innermost. Noting relies on the first: it leaves out the frames
 * above a landmark that the thread's last stack had too. */
enum { LANDMARK_DISTANCE = 8, FEW_NEW_NODES = 16 };

struct hashed_frame {
    struct location location;
    u64 hash; /* of the way from the root down to it */
};

/* A thread's last stack, outermost first. The next one nearly always starts in the same way. */
struct recent_stack {
    VECTOR_OF(struct hashed_frame);
    VECTOR(struct stack_address) addresses;
    struct mapping_cache cache;
    u32 process_version;
    u32 kernel_version;
    enum stack_end end;
};

void stack_interner_deinit(struct stack_interner *interner)
{
    id_map_deinit(&interner->nodes);
    FOR_EACH (recent, &interner->recent) {
        vector_deinit(&recent->addresses);
        vector_deinit(recent);
    }
    vector_deinit(&interner->recent);
    vector_deinit(&interner->noted);
    vector_deinit(&interner->scratch);
    vector_deinit(&interner->unlooped);
}

/* A precise sample's chain starts a few instructions later than the sample itself. */
static const struct stack *stack_from_own_address(struct stack_interner *interner,
                                                  const struct stream_sample *sample)
{
    const struct stack *stack = sample_stack(sample);
    struct stack_address own = {sample->data->ip, sample->data->cpu_mode};
    if (LIKELY(stack->count && stack->items[0].address == own.address))
        return stack;
    struct stack *mended = &interner->scratch;
    vector_assign(mended, stack);
    mended->end = stack->end;
    *vector_splice(mended, 0, stack_first_caller(stack, sample), 1) = own;
    return mended;
}

/* A stack that has reached the limit on depth has mostly run into a loop of false frame pointers. Of equal
 * callers the outermost stays. A repeat that the small table misses does no harm. */
static const struct stack *without_loops(struct stack_interner *interner, const struct stack *stack)
{
    enum { SLOTS = 256 };
    u32 last_kept[SLOTS] = {0}; /* by the hash of an address: its place in the stack, or 0 */
    struct stack *kept = &interner->unlooped;
    vector_set_count(kept, stack->count);
    size_t first = stack->count;
    for (size_t place = stack->count - 1; place > 0; place--) {
        struct stack_address caller = stack->items[place];
        u32 *earlier = &last_kept[id_map_hash(0, caller.address) % SLOTS];
        if (*earlier && stack_address_equal(stack->items[*earlier], caller))
            continue;
        *earlier = (u32)place;
        kept->items[--first] = caller;
    }
    kept->items[--first] = stack->items[0];
    vector_splice(kept, 0, first, 0);
    return kept;
}

static inline u64 hash_frame(u64 caller, struct location location)
{
    u64 left = caller ^ location_scope(location) ^ 0xa0761d6478bd642fULL;
    u64 right = location.offset ^ 0xe7037ed1a0b428dbULL;
    /* A factor of 0 would otherwise lose the callers. */
    u64 rotated_caller = caller << 23 | caller >> 41;
    return folded_product(left, right) ^ rotated_caller;
}

/* It is emptied if the same addresses might now mean something else. */
static struct recent_stack *recent_stack_of(struct stack_interner *interner,
                                            const struct stream_sample *sample, enum stack_end end)
{
    vector_cover(&interner->recent, sample->thread->slot);
    struct recent_stack *recent = &interner->recent.items[sample->thread->slot];
    u32 process_version = sample->thread->process->version;
    u32 kernel_version = sample->tasks->kernel_version;
    if (recent->process_version != process_version || recent->kernel_version != kernel_version) {
        recent->count = 0;
        recent->cache = (struct mapping_cache){0};
        recent->process_version = process_version;
        recent->kernel_version = kernel_version;
    }
    if (recent->end != end)
        recent->count = 0;
    recent->end = end;
    return recent;
}

static size_t count_shared_frames(const struct recent_stack *recent, const struct stack *stack)
{
    size_t most = MIN(recent->count, stack->count);
    size_t shared = 0;
    while (shared < most &&
           stack_address_equal(recent->addresses.items[shared], stack_address_at_depth(stack, shared)))
        shared++;
    return shared;
}

/* Makes the stack the recent one, given how many frames the two share. */
static void hash_new_frames(struct recent_stack *recent, const struct stream_sample *sample,
                            const struct stack *stack, size_t shared)
{
    vector_reserve(recent, stack->count);
    vector_reserve(&recent->addresses, stack->count);
    u64 hash = shared ? recent->items[shared - 1].hash : recent->end;
    for (size_t depth = shared; depth < stack->count; depth++) {
        struct stack_address address = stack_address_at_depth(stack, depth);
        struct location location =
            location_near(&recent->cache, sample->tasks, sample->thread, address.mode, address.address);
        hash = hash_frame(hash, location);
        recent->items[depth] = (struct hashed_frame){location, hash};
        recent->addresses.items[depth] = address;
    }
    recent->count = stack->count;
}

static void round_innermost(struct stack_interner *interner, const struct recent_stack *recent,
                            struct noted_stack *noted)
{
    struct hashed_frame *frame = vector_last(&interner->noted);
    struct location *location = &frame->location;
    location->offset = rounder_round(interner->rounder, location->binary, location->offset);
    u64 callers = recent->count > 1 ? recent->items[recent->count - 2].hash : recent->end;
    frame->hash = hash_frame(callers, *location);
    noted->hash = frame->hash;
}

struct noted_stack stack_interner_note(struct stack_interner *interner, const struct stream_sample *sample)
{
    const struct stack *stack = stack_from_own_address(interner, sample);
    enum stack_end end = sample_has_stack(sample) ? stack->end : STACK_WHOLE;
    if (UNLIKELY(end == STACK_TOO_DEEP) && interner->drops_loops)
        stack = without_loops(interner, stack);
    struct recent_stack *recent = recent_stack_of(interner, sample, end);
    /* Innermost frames go into the tree rounded, so neither this stack's nor the last one's can be shared. */
    if (interner->rounder && recent->count)
        recent->count = MIN(recent->count, stack->count) - 1;
    size_t shared = count_shared_frames(recent, stack);
    hash_new_frames(recent, sample, stack, shared);

    /* The notes start at the last landmark that is shared, as the new frames hang from that. */
    size_t first = shared ? (shared - 1) / LANDMARK_DISTANCE * LANDMARK_DISTANCE : 0;
    struct noted_stack noted = {.hash = vector_last(recent)->hash,
                                .first = (u32)interner->noted.count,
                                .count = (u32)(recent->count - first),
                                .root = STACK_ROOT + end};
    struct hashed_frame *copies = vector_splice(&interner->noted, noted.first, 0, noted.count);
    memcpy(copies, recent->items + first, noted.count * sizeof *copies);
    if (interner->rounder)
        round_innermost(interner, recent, &noted);
    return noted;
}

static inline u32 scope_of(const struct hashed_frame *frame)
{
    return (u32)frame->location.offset;
}

void stack_interner_prefetch(const struct stack_interner *interner, const struct sums *sums,
                             const struct noted_stack *stack)
{
    enum { USUALLY_NEW = 4 };
    const struct hashed_frame *frames = interner->noted.items + stack->first;
    for (size_t i = stack->count - MIN(stack->count, USUALLY_NEW); i < stack->count; i++) {
        id_map_prefetch(&interner->nodes, scope_of(&frames[i]), frames[i].hash);
        location_table_prefetch(&sums->locations, frames[i].location);
    }
    for (size_t i = 0; i < stack->count; i += LANDMARK_DISTANCE)
        id_map_prefetch(&interner->nodes, scope_of(&frames[i]), frames[i].hash);
}

static inline u32 find_node(const struct stack_interner *interner, const struct hashed_frame *frame)
{
    return id_map_find(&interner->nodes, scope_of(frame), frame->hash);
}

/* Returns how many of the frames lead to a node that can be found, and sets `node` to that if there is one.
 * It looks outwards, first from landmark to landmark, and then among the frames below the one that it found.
 */
static size_t count_known_frames(const struct stack_interner *interner, const struct hashed_frame *frames,
                                 size_t count, u32 *node)
{
    size_t landmarks = round_up(count, LANDMARK_DISTANCE) / LANDMARK_DISTANCE;
    while (landmarks > 1 && find_node(interner, &frames[(landmarks - 1) * LANDMARK_DISTANCE]) == NO_ID)
        landmarks--;
    for (size_t known = MIN(count, landmarks * LANDMARK_DISTANCE); known; known--) {
        u32 found = find_node(interner, &frames[known - 1]);
        if (found != NO_ID) {
            *node = found;
            return known;
        }
    }
    return 0;
}

u32 stack_interner_add(struct stack_interner *interner, struct sums *sums,
                       const struct location_source *source, const struct noted_stack *stack)
{
    const struct hashed_frame *frames = interner->noted.items + stack->first;
    u32 node = stack->root;
    size_t known = count_known_frames(interner, frames, stack->count, &node);
    for (size_t i = known; i < stack->count; i++)
        location_table_prefetch(&sums->locations, frames[i].location);
    bool has_few_new = stack->count - known <= FEW_NEW_NODES;
    for (size_t i = known; i < stack->count; i++) {
        u32 location = location_table_intern(&sums->locations, source, frames[i].location);
        node = stack_tree_append(&sums->stacks, node, location);
        if (has_few_new || i % LANDMARK_DISTANCE == 0 || i + 1 == stack->count)
            id_map_intern(&interner->nodes, scope_of(&frames[i]), frames[i].hash, node);
    }
    return node;
}
