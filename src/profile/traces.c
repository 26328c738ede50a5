#include "profile/traces.h"

#include "base/sort.h"

/* The tree of stacks again, with frames for locations. */
struct frame_node {
    u32 caller, frame;
    u32 first_callee; /* or 0. Most have no other, so only the others are in the index. */
    u32 depth;
    u32 rank; /* its place in a walk that takes each node just before its callees */
};

struct frame_tree {
    MAP(struct frame_node) nodes;
    struct id_map kinds;
};

static void frame_tree_deinit(struct frame_tree *tree)
{
    map_deinit(&tree->nodes);
    id_map_deinit(&tree->kinds);
}

static u32 add_node(struct frame_tree *tree, u32 caller, u32 frame)
{
    u32 fresh = (u32)tree->nodes.count, node;
    struct frame_node *above = caller == NO_ID ? NULL : &tree->nodes.items[caller];
    if (above && !above->first_callee)
        node = above->first_callee = fresh;
    else if (above && tree->nodes.items[above->first_callee].frame == frame)
        node = above->first_callee;
    else
        node = id_map_intern(&tree->nodes.index, caller, frame, fresh);
    if (node == fresh)
        vector_push(&tree->nodes, (struct frame_node){caller, frame, .depth = above ? above->depth + 1 : 1});
    return node;
}

/* A node's callers come before it, so one pass does. The caller frees the result. */
static u32 *convert_nodes(struct frame_tree *tree, struct profile *profile)
{
    const struct stack_tree *stacks = &profile->stacks;
    u32 *converted = NEW_ARRAY(u32, stacks->nodes.count);
    for (size_t i = 0; i < stacks->nodes.count; i++) {
        const struct stack_node *stack = &stacks->nodes.items[i];
        struct frame_span span = places_frames_of(&profile->places, stack->location);
        u32 node = stack->caller < STACK_ROOT ? converted[stack->caller] : NO_ID;
        for (u32 frame = span.first + span.count; frame-- > span.first;)
            node = add_node(tree, node, profile->places.frame_lists.items[frame]);
        converted[i] = node;
    }
    return converted;
}

static void rank_nodes(struct frame_tree *tree)
{
    /* First the size of each subtree; then, once a node has its rank, the next one that is free below it. */
    AUTO_FREE u32 *room = NEW_ARRAY(u32, tree->nodes.count);
    for (size_t i = tree->nodes.count; i--;) {
        room[i]++;
        if (tree->nodes.items[i].caller != NO_ID)
            room[tree->nodes.items[i].caller] += room[i];
    }
    u32 next_root = 0;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct frame_node *node = &tree->nodes.items[i];
        u32 *next = node->caller == NO_ID ? &next_root : &room[node->caller];
        node->rank = *next;
        *next += room[i];
        room[i] = node->rank + 1;
    }
}

struct ranked_entry {
    u64 key; /* its kind, over the rank of its node */
    u32 entry, node;
};

/* `path` holds the nodes of the trace before, from the root; those that this one shares need not be visited.
 */
static struct trace start_trace(struct traces *traces, const struct frame_tree *tree, struct id_list *path,
                                u32 node, u32 cut_frame)
{
    u32 depth = tree->nodes.items[node].depth, is_cut = cut_frame != NO_ID, level = depth;
    vector_reserve(path, depth);
    for (; level && (level > path->count || path->items[level - 1] != node);
         node = tree->nodes.items[node].caller)
        path->items[--level] = node;
    struct trace trace = {.first = (u32)traces->frames.count,
                          .depth = depth + is_cut,
                          .shared = path->count ? level + is_cut : 0,
                          .lender = (u32)traces->count - 1};
    while (trace.shared && traces->items[trace.lender].shared >= trace.shared)
        trace.lender = traces->items[trace.lender].lender;
    if (is_cut && !trace.shared)
        vector_push(&traces->frames, cut_frame);
    for (; level < depth; level++)
        vector_push(&traces->frames, tree->nodes.items[path->items[level]].frame);
    path->count = depth;
    return trace;
}

static void gather_entries(struct traces *traces, struct profile *profile, struct frame_tree *tree,
                           const u32 *cut_frames)
{
    AUTO_FREE u32 *converted = convert_nodes(tree, profile);
    AUTO_FREE u8 *ends = stack_tree_judge(&profile->stacks, &profile->places);
    rank_nodes(tree);
    AUTO_VECTOR(struct ranked_entry) ranked = {0};
    for (u32 i = 0; i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        u64 kind =
            id_map_intern(&tree->kinds, entry->context,
                          (u64)entry->event * STACK_END_COUNT + ends[entry->stack], (u32)tree->kinds.count);
        if (entry->weight.samples)
            vector_push(&ranked,
                        (struct ranked_entry){kind << 32 | tree->nodes.items[converted[entry->stack]].rank, i,
                                              converted[entry->stack]});
    }
    vector_sort_by_key(&ranked);

    SCOPED(id_list) path = {0};
    FOR_EACH (each, &ranked) {
        const struct entry *entry = &profile->entries.items[each->entry];
        if (each == ranked.items || each[-1].key != each->key) {
            path.count = each > ranked.items && each[-1].key >> 32 == each->key >> 32 ? path.count : 0;
            struct trace *trace = vector_push(
                traces, start_trace(traces, tree, &path, each->node, cut_frames[ends[entry->stack]]));
            trace->event = entry->event;
            trace->context = entry->context;
            trace->own = places_frames_of(&profile->places, entry->location).own;
        }
        weight_add(&vector_last(traces)->weight, entry->weight);
        if (entry->spans_gap)
            continue;
        sampled_add(&vector_last(traces)->sampled, entry_sampled(entry));
        vector_last(traces)->began_here +=
            entry_began_in_its_function(profile, entry) ? entry->weight.samples : 0;
    }
}

void traces_init(struct traces *traces, struct profile *profile)
{
    *traces = (struct traces){0};
    u32 cut_frames[STACK_END_COUNT];
    for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
        AUTO_FREE char *name = stack_end_marker(end);
        cut_frames[end] = name ? places_cut_frame(&profile->places, name) : NO_ID;
    }
    SCOPED(frame_tree) tree = {0};
    gather_entries(traces, profile, &tree, cut_frames);
    traces->sums = NEW_ARRAY(struct weight, traces->count + 1);
    traces->shared = NEW_ARRAY(u16, traces->count);
    for (size_t i = 0; i < traces->count; i++) {
        traces->shared[i] = (u16)MIN(traces->items[i].shared, UINT16_MAX);
        traces->sums[i + 1] = traces->sums[i];
        weight_add(&traces->sums[i + 1], traces->items[i].weight);
    }
}

void traces_deinit(struct traces *traces)
{
    vector_deinit(traces);
    id_list_deinit(&traces->frames);
    free(traces->shared);
    free(traces->sums);
}
