#include "views/stacks/weighted_stacks.h"

#include "base/containers/sort.h"
#include "base/threads/ranges.h"
#include "views/stacks/stack_order.h"

#include <stdatomic.h>

enum { ENTRY_COST = 256, FETCHED_AHEAD = 8 };

struct stored_frames {
    u32 depth;
    u32 items[];
};

/* Lists that any thread has stored, by their hashes, so that most equal ones are stored once. Which thread's
 * copy is kept changes nothing. */
struct frames_cache {
    _Atomic(const struct stored_frames *) *slots;
    size_t mask;
};

struct stack_maker {
    const struct profile *profile;
    struct weighted_stacks *stacks;
    struct shared_arena *storage; /* of the whole lists of frames */
    struct frames_cache stored;

    /* One for each entry that has samples, whose id it has. */
    struct listed_stack *listed;
    size_t count;
    u32 *kinds;  /* by entry: the number of its event, context and stack end */
    u32 *shared; /* as in weighted_stacks; or NO_ID where it is the same stack as the one before */

    size_t stacks_before[MOST_RANGES + 1];
};

static void stack_maker_deinit(struct stack_maker *maker)
{
    free(maker->listed);
    free(maker->kinds);
    free(maker->shared);
}

/* From addresses to frames. */

/* The frames of a node and of its callers, as some entry of the range has them. */
struct known_node {
    const u32 *frames;
    u32 depth;
    u32 node_plus_one;
    u64 hash;
};

enum { KNOWN_NODE_COUNT = 1 << 13 };

struct frame_lister {
    const struct code_table *code;
    const struct stack_node *nodes;
    struct arena_share storage;
    struct known_node *known; /* a cache */
    struct frames_cache stored;
    struct id_list climbed;
    struct id_list frames; /* of the stack in hand */
};

static void frame_lister_deinit(struct frame_lister *lister)
{
    free(lister->known);
    id_list_deinit(&lister->climbed);
    id_list_deinit(&lister->frames);
}

/* Whether they begin with that mark of a cut. It follows from the whole stack, and not from the node. */
static bool has_root(const struct frame_lister *lister, const struct known_node *known, u32 cut_frame)
{
    if (cut_frame != NO_ID)
        return known->depth && known->frames[0] == cut_frame;
    return !known->depth || code_function_in(lister->code, known->frames[0])->kind != FUNCTION_CUT;
}

/* Lists the nodes, innermost first, up to one that is known; and returns that, or else the root. */
static struct known_node climb(struct frame_lister *lister, u32 stack, const u32 *cut_frame)
{
    lister->climbed.count = 0;
    for (u32 node = stack; is_stack_node(node); node = lister->nodes[node].caller) {
        const struct known_node *known = &lister->known[node % KNOWN_NODE_COUNT];
        if (known->node_plus_one == node + 1 && has_root(lister, known, *cut_frame))
            return *known;
        vector_push(&lister->climbed, node);
    }
    return (struct known_node){cut_frame, .depth = *cut_frame == NO_ID ? 0 : 1, .hash = *cut_frame};
}

static const u32 *store_frames(struct frame_lister *lister, u64 hash)
{
    const struct id_list *frames = &lister->frames;
    size_t size = frames->count * sizeof *frames->items;
    _Atomic(const struct stored_frames *) *slot = &lister->stored.slots[hash & lister->stored.mask];
    const struct stored_frames *found = atomic_load_explicit(slot, memory_order_acquire);
    if (found && found->depth == frames->count && memcmp(found->items, frames->items, size) == 0)
        return found->items;
    struct stored_frames *stored = arena_share_allocate(&lister->storage, sizeof *stored + size);
    stored->depth = (u32)frames->count;
    memcpy(stored->items, frames->items, size);
    atomic_store_explicit(slot, stored, memory_order_release);
    return stored->items;
}

static struct listed_stack list_stack(struct frame_lister *lister, u32 stack, u32 cut_frame)
{
    struct known_node outer = climb(lister, stack, &cut_frame);
    struct id_list *frames = &lister->frames;
    vector_reserve(frames, outer.depth + 1);
    ASSUME(frames->items);
    memcpy(frames->items, outer.frames, outer.depth * sizeof *outer.frames);
    frames->count = outer.depth;
    u64 hash = outer.hash;
    for (size_t i = lister->climbed.count; i--;) {
        u32 node = lister->climbed.items[i];
        struct frame_list located = code_frames_at(lister->code, lister->nodes[node].item);
        while (located.count) {
            u32 frame = located.items[--located.count];
            vector_push(frames, frame);
            hash = hash * 0x9e3779b97f4a7c15ULL + frame;
        }
        lister->known[node % KNOWN_NODE_COUNT] =
            (struct known_node){NULL, (u32)frames->count, node + 1, hash};
    }
    const u32 *stored = store_frames(lister, id_map_hash(0, hash));
    FOR_EACH (node, &lister->climbed)
        lister->known[*node % KNOWN_NODE_COUNT].frames = stored;
    return (struct listed_stack){.frames = stored, .depth = (u32)frames->count};
}

static u64 kind_of(const struct entry *entry, enum stack_end end)
{
    u64 event_and_end = (u64)entry->event * STACK_END_COUNT + end;
    return event_and_end << 32 | entry->context;
}

/* The key of each is its kind. An entry without samples gets no frames. */
static void list_frames(void *context, struct range range)
{
    const struct stack_maker *maker = context;
    const struct entry *entries = profile_entries(maker->profile)->items;
    SCOPED(frame_lister) lister = {
        .code = profile_code(maker->profile),
        .nodes = profile_stacks(maker->profile)->items,
        .storage = {.arena = maker->storage},
        .stored = maker->stored,
        .known = NEW_ARRAY(struct known_node, KNOWN_NODE_COUNT),
    };
    for (size_t i = range.first; i < range.end; i++) {
        if (i + FETCHED_AHEAD < range.end && entries[i + FETCHED_AHEAD].weight.samples)
            __builtin_prefetch(&lister.nodes[entries[i + FETCHED_AHEAD].stack]);
        const struct entry *entry = &entries[i];
        struct listed_stack listed = {0};
        if (entry->weight.samples) {
            enum stack_end end = profile_stack_end(maker->profile, entry->stack);
            listed = list_stack(&lister, entry->stack, code_cut_frame(lister.code, end));
            listed.key = kind_of(entry, end);
            listed.id = (u32)i;
        }
        maker->listed[i] = listed;
    }
}

/* Kinds are numbered as they appear. */
static void list_entries(struct stack_maker *maker)
{
    enum { MOST_CACHED = 1 << 16 };
    size_t entry_count = profile_entries(maker->profile)->count;
    maker->listed = memory_for_array(entry_count, sizeof *maker->listed);
    maker->kinds = memory_for_array(entry_count, sizeof *maker->kinds);
    size_t slot_count = 1;
    while (slot_count < MIN(entry_count, MOST_CACHED))
        slot_count *= 2;
    maker->stored =
        (struct frames_cache){memory_zeroed(slot_count, sizeof *maker->stored.slots), slot_count - 1};
    parallel_for_ranges(ranges_for(entry_count, ENTRY_COST), list_frames, maker);
    free(TAKE(maker->stored.slots));
    SCOPED(id_map) kinds = {0};
    for (size_t i = 0; i < entry_count; i++) {
        if (!maker->listed[i].frames)
            continue;
        maker->kinds[i] = id_map_intern(&kinds, 0, maker->listed[i].key, (u32)kinds.count);
        maker->listed[maker->count++] = maker->listed[i];
    }
}

/* Joining the entries that have the same frames. */

static void key_by_kind(void *context, struct range range)
{
    const struct stack_maker *maker = context;
    for (size_t i = range.first; i < range.end; i++)
        maker->listed[i].key = maker->kinds[maker->listed[i].id];
}

static u32 shared_with(const struct listed_stack *stack, const struct listed_stack *previous)
{
    if (stack->key != previous->key)
        return 0;
    u32 shared = frames_in_common(stack->frames, previous->frames, MIN(stack->depth, previous->depth));
    return shared == stack->depth && shared == previous->depth ? NO_ID : shared;
}

static void compare_neighbours(void *context, struct range range)
{
    struct stack_maker *maker = context;
    size_t distinct = 0;
    for (size_t i = range.first; i < range.end; i++) {
        if (i + FETCHED_AHEAD < range.end)
            listed_stack_fetch(&maker->listed[i + FETCHED_AHEAD]);
        maker->shared[i] = i > 0 ? shared_with(&maker->listed[i], &maker->listed[i - 1]) : 0;
        if (maker->shared[i] != NO_ID)
            distinct++;
    }
    maker->stacks_before[range.index + 1] = distinct;
}

static void add_entry(struct stack_sums *sums, const struct profile *profile, const struct entry *entry)
{
    weight_add(&sums->weight, entry->weight);
    if (entry->spans_gap)
        return;
    sampled_add(&sums->sampled, entry_sampled(entry));
    if (entry->far_end != NO_ID && profile_began_in_same_function(profile, entry))
        sums->began_here += entry->weight.samples;
}

static struct weighted_stack join_entries(const struct stack_maker *maker, size_t first)
{
    const struct entry *entries = profile_entries(maker->profile)->items;
    const struct listed_stack *listed = maker->listed;
    const struct entry *entry = &entries[listed[first].id];
    struct weighted_stack stack = {
        .frames = listed[first].frames,
        .depth = listed[first].depth,
        .event = entry->event,
        .context = entry->context,
        .own_frame = code_own_frame(profile_code(maker->profile), entry->location),
    };
    for (size_t i = first; i == first || (i < maker->count && maker->shared[i] == NO_ID); i++) {
        if (i + FETCHED_AHEAD < maker->count)
            __builtin_prefetch(&entries[listed[i + FETCHED_AHEAD].id]);
        add_entry(&stack.sums, maker->profile, &entries[listed[i].id]);
    }
    return stack;
}

static void abridge(struct weighted_stack *stack, u32 shared, struct arena_share *storage)
{
    size_t size = (stack->depth - shared) * sizeof *stack->frames;
    stack->frames = memcpy(arena_share_allocate(storage, size), stack->frames + shared, size);
}

/* Those that begin in the range. For now, each is the only one that the next has before it. */
static void make_stacks(void *context, struct range range)
{
    const struct stack_maker *maker = context;
    struct weighted_stacks *stacks = maker->stacks;
    size_t next = maker->stacks_before[range.index];
    struct arena_share storage = {.arena = &stacks->frames};
    for (size_t i = range.first; i < range.end; i++) {
        if (maker->shared[i] == NO_ID)
            continue;
        stacks->items[next] = join_entries(maker, i);
        stacks->shared[next] = maker->shared[i];
        if (stacks->is_abridged)
            abridge(&stacks->items[next], maker->shared[i], &storage);
        else
            stacks->weights_before[next + 1] = stacks->items[next].sums.weight;
        next++;
    }
}

static void join_sorted(struct stack_maker *maker)
{
    struct ranges ranges = ranges_for(maker->count, ENTRY_COST);
    parallel_for_ranges(ranges, key_by_kind, maker);
    free(TAKE(maker->kinds));
    parallel_sort_by(maker->listed, maker->count, key);
    maker->shared = memory_for_array(maker->count, sizeof *maker->shared);
    parallel_for_ranges(ranges, compare_neighbours, maker);
    for (size_t i = 0; i < ranges.count; i++)
        maker->stacks_before[i + 1] += maker->stacks_before[i];

    struct weighted_stacks *stacks = maker->stacks;
    stacks->count = maker->stacks_before[ranges.count];
    stacks->items = memory_for_array(stacks->count, sizeof *stacks->items);
    stacks->shared = memory_for_array(stacks->count, sizeof *stacks->shared);
    if (!stacks->is_abridged)
        stacks->weights_before = memory_for_array(stacks->count + 1, sizeof *stacks->weights_before);
    parallel_for_ranges(ranges, make_stacks, maker);
}

static void index_stacks(struct weighted_stacks *stacks)
{
    stacks->weights_before[0] = (struct weight){0};
    for (size_t i = 0; i < stacks->count; i++)
        weight_add(&stacks->weights_before[i + 1], stacks->weights_before[i]);

    stacks->next_sharing_less = memory_for_array(stacks->count, sizeof *stacks->next_sharing_less);
    for (u32 i = (u32)stacks->count; i--;) {
        u32 next = i + 1;
        while (next < stacks->count && stacks->shared[next] >= stacks->shared[i])
            next = stacks->next_sharing_less[next];
        stacks->next_sharing_less[i] = next;
    }
}

static void fill_stacks(struct weighted_stacks *stacks, const struct profile *profile,
                        struct shared_arena *storage)
{
    SCOPED(stack_maker) maker = {profile, stacks, .storage = storage};
    list_entries(&maker);
    stack_order_sort(maker.listed, maker.count);
    join_sorted(&maker);
}

void weighted_stacks_init(struct weighted_stacks *stacks, const struct profile *profile)
{
    *stacks = (struct weighted_stacks){0};
    if (profile_settings(profile)->stacks != STACKS_KEPT)
        return;
    fill_stacks(stacks, profile, &stacks->frames);
    index_stacks(stacks);
}

void weighted_stacks_init_abridged(struct weighted_stacks *stacks, const struct profile *profile)
{
    *stacks = (struct weighted_stacks){.is_abridged = true};
    SCOPED(shared_arena) whole_lists = {0};
    if (profile_settings(profile)->stacks == STACKS_KEPT)
        fill_stacks(stacks, profile, &whole_lists);
}

/* What a stack shares is found among the new frames of those before it. */
const u32 *weighted_stacks_frames_from(const struct weighted_stacks *stacks, u32 id, u32 depth,
                                       struct id_list *scratch)
{
    if (!stacks->is_abridged)
        return stacks->items[id].frames + depth;
    if (depth >= stacks->shared[id])
        return stacks->items[id].frames + (depth - stacks->shared[id]);
    u32 lacking = stacks->items[id].depth;
    scratch->count = 0;
    u32 *frames = vector_extend(scratch, lacking);
    for (; lacking > depth; id--) {
        u32 shared = stacks->shared[id];
        if (shared < lacking)
            memcpy(frames + shared, stacks->items[id].frames, (lacking - shared) * sizeof *frames);
        lacking = MIN(lacking, shared);
    }
    return frames + depth;
}

void weighted_stacks_deinit(struct weighted_stacks *stacks)
{
    free(stacks->items);
    free(stacks->shared);
    free(stacks->next_sharing_less);
    free(stacks->weights_before);
    shared_arena_deinit(&stacks->frames);
    *stacks = (struct weighted_stacks){0};
}
