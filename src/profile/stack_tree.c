#include "profile/stack_tree.h"

#include "base/containers/sort.h"

void stack_index_deinit(struct stack_index *index)
{
    id_list_deinit(&index->first_callees);
    id_map_deinit(&index->other_callees);
}

/* Returns `fresh` for a callee that is new, and remembers it. */
static u32 find_callee(const struct stack_tree *tree, struct stack_index *index, u32 caller, u32 item,
                       u32 fresh)
{
    if (is_stack_node(caller)) {
        u32 *first = &index->first_callees.items[caller];
        if (!*first)
            *first = fresh;
        if (*first == fresh || tree->items[*first].item == item)
            return *first;
    }
    return id_map_intern(&index->other_callees, caller, item, fresh);
}

u32 stack_tree_intern(struct stack_tree *tree, struct stack_index *index, u32 caller, u32 item)
{
    u32 fresh = (u32)tree->count;
    u32 node = find_callee(tree, index, caller, item, fresh);
    if (node == fresh) {
        stack_tree_append(tree, caller, item);
        vector_push(&index->first_callees, 0);
    }
    return node;
}

u32 *stack_tree_depths(const struct stack_tree *tree)
{
    u32 *depths = NEW_ARRAY(u32, tree->count);
    for (size_t i = 0; i < tree->count; i++)
        if (is_stack_node(tree->items[i].caller))
            depths[i] = depths[tree->items[i].caller] + 1;
    return depths;
}

/* For each node, the size of its subtree, with the node itself. */
static u32 *subtree_sizes(const struct stack_tree *tree)
{
    u32 *sizes = NEW_ARRAY(u32, tree->count);
    for (size_t i = tree->count; i--;) {
        sizes[i]++;
        if (is_stack_node(tree->items[i].caller))
            sizes[tree->items[i].caller] += sizes[i];
    }
    return sizes;
}

/* All nodes, each after its caller, and the callees of one node by rank. */
static struct keyed_id *sort_by_depth_and_rank(const struct stack_tree *tree, const u32 *item_ranks,
                                               size_t rank_count)
{
    AUTO_FREE u32 *depths = stack_tree_depths(tree);
    struct keyed_id *sorted = NEW_ARRAY(struct keyed_id, tree->count);
    for (u32 i = 0; i < tree->count; i++)
        sorted[i] = (struct keyed_id){depths[i] * rank_count + item_ranks[tree->items[i].item], i};
    sort_by(sorted, tree->count, key);
    return sorted;
}

u32 *stack_tree_preorder(const struct stack_tree *tree, const u32 *item_ranks, size_t rank_count)
{
    AUTO_FREE struct keyed_id *sorted =
        item_ranks ? sort_by_depth_and_rank(tree, item_ranks, rank_count) : NULL;
    /* Once a node has its place, its size gives way to the next place that is free below it. */
    AUTO_FREE u32 *size_or_free = subtree_sizes(tree);
    u32 *places = NEW_ARRAY(u32, tree->count);
    u32 free_for_roots = 0;
    for (u32 i = 0; i < tree->count; i++) {
        u32 node = sorted ? sorted[i].id : i;
        u32 caller = tree->items[node].caller;
        u32 *next_free = is_stack_node(caller) ? &size_or_free[caller] : &free_for_roots;
        places[node] = *next_free;
        *next_free += size_or_free[node];
        size_or_free[node] = places[node] + 1;
    }
    return places;
}

/* What a node became, below the root that it was last wanted for. */
struct translated_node {
    u32 root;
    u32 node_plus_one;
};

void stack_translator_deinit(struct stack_translator *translator)
{
    free(translator->translated);
    id_list_deinit(&translator->path);
}

static bool is_translated(const struct translated_node *translated, u32 root)
{
    return translated->node_plus_one && translated->root == root;
}

/* Climbs to the nearest node that has been translated, and then translates those on the way back down. */
u32 stack_translate(struct stack_translator *translator, u32 stack, u32 root)
{
    const struct stack_node *nodes = translator->from->items;
    if (!translator->translated)
        translator->translated = NEW_ARRAY(struct translated_node, translator->from->count);
    struct translated_node *translated = translator->translated;
    struct id_list *path = &translator->path;

    while (is_stack_node(stack) && !is_translated(&translated[stack], root)) {
        vector_push(path, stack);
        stack = nodes[stack].caller;
    }
    u32 node = is_stack_node(stack) ? translated[stack].node_plus_one - 1 : root;
    while (path->count) {
        stack = path->items[--path->count];
        node = translator->extend(translator->context, node, nodes[stack].item);
        translated[stack] = (struct translated_node){root, node + 1};
    }
    return node;
}
