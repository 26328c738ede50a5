#include "views/weighted_stacks.h"

#include "base/containers/sort.h"

struct frame_tree {
    const struct code_table *code;
    struct stack_tree tree;
    struct stack_index index;
};

static void frame_tree_deinit(struct frame_tree *frames)
{
    stack_tree_deinit(&frames->tree);
    stack_index_deinit(&frames->index);
}

static u32 add_frames_of_location(void *context, u32 caller, u32 location)
{
    struct frame_tree *frames = context;
    struct frame_list list = code_frames_at(frames->code, location);
    for (u32 i = list.count; i--;)
        caller = stack_tree_intern(&frames->tree, &frames->index, caller, list.items[i]);
    return caller;
}

/* An entry that has samples. The key is the number of its event, context and stack end, over its node. */
struct sorted_entry {
    u64 key;
    u32 entry;
};

struct sorted_entries {
    VECTOR_OF(struct sorted_entry);
};

static u32 node_of(const struct sorted_entry *entry)
{
    return (u32)entry->key;
}

/* The node that marks the cut which a stack ends in, or NO_ID. */
static u32 root_of(struct frame_tree *frames, enum stack_end end)
{
    u32 cut_frame = code_cut_frame(frames->code, end);
    if (cut_frame == NO_ID)
        return NO_ID;
    return stack_tree_intern(&frames->tree, &frames->index, NO_ID, cut_frame);
}

static void translate_entries(const struct profile *profile, struct frame_tree *frames,
                              struct sorted_entries *sorted)
{
    const struct entry_list *entries = profile_entries(profile);
    SCOPED(stack_translator) translator = {profile_stacks(profile), frames, .extend = add_frames_of_location};
    SCOPED(id_map) kinds = {0};
    vector_reserve(sorted, entries->count);
    for (u32 i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        if (!entry->weight.samples)
            continue;
        enum stack_end end = profile_stack_end(profile, entry->stack);
        u64 event_and_end = (u64)entry->event * STACK_END_COUNT + end;
        u64 kind = id_map_intern(&kinds, entry->context, event_and_end, (u32)kinds.count);
        u32 node = stack_translate(&translator, entry->stack, root_of(frames, end));
        vector_push(sorted, (struct sorted_entry){kind << 32 | node, i});
    }
}

/* Gives `stacks` the same tree with its nodes in preorder, and the entries their new nodes. */
static void renumber_nodes(struct weighted_stacks *stacks, const struct stack_tree *tree,
                           struct sorted_entries *sorted)
{
    AUTO_FREE u32 *places = stack_tree_preorder(tree, NULL, 0);
    vector_extend(&stacks->tree, tree->count);
    for (size_t i = 0; i < tree->count; i++) {
        struct stack_node node = tree->items[i];
        stacks->tree.items[places[i]] =
            (struct stack_node){is_stack_node(node.caller) ? places[node.caller] : NO_ID, node.item};
    }
    FOR_EACH (entry, sorted)
        entry->key = entry->key - node_of(entry) + places[node_of(entry)];
}

static void make_tree(struct weighted_stacks *stacks, const struct profile *profile,
                      struct sorted_entries *sorted)
{
    SCOPED(frame_tree) frames = {.code = profile_code(profile)};
    translate_entries(profile, &frames, sorted);
    stack_index_deinit(&frames.index);
    renumber_nodes(stacks, &frames.tree, sorted);
    stack_tree_deinit(&frames.tree);
    stacks->subtree_ends = stack_tree_sizes(&stacks->tree);
    for (u32 node = 0; node < stacks->tree.count; node++)
        stacks->subtree_ends[node] += node;
}

static void add_entry(struct weighted_stack *stack, const struct profile *profile, const struct entry *entry)
{
    weight_add(&stack->weight, entry->weight);
    if (entry->spans_gap)
        return;
    sampled_add(&stack->sampled, entry_sampled(entry));
    if (entry->far_end != NO_ID && profile_began_in_same_function(profile, entry))
        stack->began_here += entry->weight.samples;
}

static void gather_entries(struct weighted_stacks *stacks, const struct profile *profile,
                           const struct sorted_entries *sorted)
{
    enum { FETCHED_AHEAD = 8 };
    const struct entry *entries = profile_entries(profile)->items;
    const struct code_table *code = profile_code(profile);
    for (size_t i = 0; i < sorted->count; i++) {
        if (i + FETCHED_AHEAD < sorted->count)
            __builtin_prefetch(&entries[sorted->items[i + FETCHED_AHEAD].entry]);
        const struct entry *entry = &entries[sorted->items[i].entry];
        bool starts_stack = i == 0 || sorted->items[i - 1].key != sorted->items[i].key;
        if (starts_stack) {
            vector_push(stacks, (struct weighted_stack){.event = entry->event,
                                                        .context = entry->context,
                                                        .own_frame = code_own_frame(code, entry->location)});
            vector_push(&stacks->nodes, node_of(&sorted->items[i]));
        }
        add_entry(vector_last(stacks), profile, entry);
    }
}

void weighted_stacks_init(struct weighted_stacks *stacks, const struct profile *profile)
{
    *stacks = (struct weighted_stacks){0};
    if (profile_settings(profile)->stacks != STACKS_KEPT)
        return;
    struct sorted_entries sorted = {0};
    make_tree(stacks, profile, &sorted);
    vector_sort_by(&sorted, key);
    gather_entries(stacks, profile, &sorted);
    vector_deinit(&sorted);

    stacks->weights_before = NEW_ARRAY(struct weight, stacks->count + 1);
    for (size_t i = 0; i < stacks->count; i++) {
        stacks->weights_before[i + 1] = stacks->weights_before[i];
        weight_add(&stacks->weights_before[i + 1], stacks->items[i].weight);
    }
}

void weighted_stacks_deinit(struct weighted_stacks *stacks)
{
    vector_deinit(stacks);
    id_list_deinit(&stacks->nodes);
    free(stacks->weights_before);
    stack_tree_deinit(&stacks->tree);
    free(stacks->subtree_ends);
    *stacks = (struct weighted_stacks){0};
}

static void reverse(u32 *nodes, size_t count)
{
    for (size_t low = 0; low < count / 2; low++) {
        size_t high = count - 1 - low;
        u32 swapped = nodes[low];
        nodes[low] = nodes[high];
        nodes[high] = swapped;
    }
}

size_t stack_path_move(struct stack_path *path, const struct weighted_stacks *stacks, u32 stack)
{
    const struct weighted_stack *own = &stacks->items[stack];
    u32 innermost = stacks->nodes.items[stack];
    if (path->event != own->event || path->context != own->context)
        path->count = 0;
    path->event = own->event;
    path->context = own->context;
    while (path->count && !weighted_stacks_is_within(stacks, innermost, *vector_last(path)))
        path->count--;

    size_t kept = path->count;
    u32 last_kept = kept ? path->items[kept - 1] : NO_ID;
    for (u32 node = innermost; node != last_kept; node = stacks->tree.items[node].caller)
        vector_push(path, node);
    reverse(path->items + kept, path->count - kept);
    return kept;
}
