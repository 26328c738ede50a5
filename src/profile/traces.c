#include "profile/traces.h"

/* The tree of stacks again, with frames for locations. */
struct frame_node {
    u32 caller, frame;
    u32 depth;
    u32 first; /* of its path in traces.frames; NO_ID until that is needed */
};

struct frame_tree {
    MAP(struct frame_node) nodes;
    struct id_map trace_ids, kinds;
};

static void frame_tree_deinit(struct frame_tree *tree)
{
    map_deinit(&tree->nodes);
    id_map_deinit(&tree->trace_ids);
    id_map_deinit(&tree->kinds);
}

static u32 add_node(struct frame_tree *tree, u32 caller, u32 frame)
{
    u32 node = id_map_intern(&tree->nodes.index, caller, frame, (u32)tree->nodes.count);
    if (node == tree->nodes.count)
        vector_push(&tree->nodes, (struct frame_node){caller, frame, caller == NO_ID ? 1 : tree->nodes.items[caller].depth + 1, NO_ID});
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

static u32 write_path(struct traces *traces, const struct frame_tree *tree, u32 innermost)
{
    u32 first = (u32)traces->frames.count;
    vector_reserve(&traces->frames, first + tree->nodes.items[innermost].depth + 1);
    for (u32 node = innermost; node != NO_ID; node = tree->nodes.items[node].caller)
        traces->frames.items[traces->frames.count++] = tree->nodes.items[node].frame;
    return first;
}

static struct trace start_trace(struct traces *traces, struct frame_tree *tree, u32 node, u32 cut_frame)
{
    struct frame_node *innermost = &tree->nodes.items[node];
    if (cut_frame != NO_ID) {
        struct trace trace = {.first = write_path(traces, tree, node), .depth = innermost->depth + 1};
        vector_push(&traces->frames, cut_frame);
        return trace;
    }
    if (innermost->first == NO_ID)
        innermost->first = write_path(traces, tree, node);
    return (struct trace){.first = innermost->first, .depth = innermost->depth};
}

void traces_init(struct traces *traces, struct profile *profile)
{
    *traces = (struct traces){0};
    u32 cut_frames[STACK_END_COUNT];
    for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
        AUTO_FREE char *name = text_format("[cut: %s]", stack_end_name(end));
        cut_frames[end] = end == STACK_WHOLE || end == STACK_UNJUDGED ? NO_ID : places_cut_frame(&profile->places, name);
    }
    SCOPED(frame_tree) tree = {0};
    AUTO_FREE u32 *converted = convert_nodes(&tree, profile);
    AUTO_FREE u8 *ends = stack_tree_judge(&profile->stacks, &profile->places);

    FOR_EACH (entry, &profile->entries) {
        u32 node = converted[entry->stack], end = ends[entry->stack];
        u32 kind = id_map_intern(&tree.kinds, entry->context, (u64)entry->event * STACK_END_COUNT + end, (u32)tree.kinds.count);
        u32 id = id_map_intern(&tree.trace_ids, kind, node, (u32)traces->count);
        if (id == traces->count) {
            struct trace *trace = vector_push(traces, start_trace(traces, &tree, node, cut_frames[end]));
            trace->event = entry->event;
            trace->context = entry->context;
            trace->own = places_frames_of(&profile->places, entry->location).own;
        }
        weight_add(&traces->items[id].weight, entry->weight);
        if (!entry->spans_gap)
            sampled_add(&traces->items[id].sampled, (struct sampled){entry->weight.samples, (double)entry->weight.period, entry->squares});
    }
}

void traces_deinit(struct traces *traces)
{
    vector_deinit(traces);
    id_list_deinit(&traces->frames);
}
