#include "events/metrics/topdown/tree.h"

#include "events/identity.h"

#include <math.h>

#define MOST_DISCREPANCY 0.05

struct planter {
    const struct binding_list *bindings;
    const struct event_list *events;
    bool *is_placed; /* for each binding */
};

static bool are_of_one_tree(const struct planter *planter, const struct binding *a, const struct binding *b)
{
    const char *kind = a->metric->core_kind;
    if (kind && b->metric->core_kind && !text_equal(kind, b->metric->core_kind))
        return false;
    u32 first = binding_first_event(a);
    u32 second = binding_first_event(b);
    if (first == NO_ID || second == NO_ID)
        return true;
    const struct event *events = planter->events->events.items;
    return events_agree(&events[first], &events[second], ASPECT_CGROUP | ASPECT_PRIVILEGE);
}

/* Vendors spell these names in several ways. */
static enum bottleneck_kind kind_of(const struct metric_definition *definition)
{
    static const char *const words[] = {[BOTTLENECK_RETIRING] = "retiring",
                                        [BOTTLENECK_SPECULATION] = "speculation",
                                        [BOTTLENECK_FRONTEND] = "frontend",
                                        [BOTTLENECK_BACKEND] = "backend"};
    for (enum bottleneck_kind kind = BOTTLENECK_RETIRING; kind < COUNT_OF(words); kind++)
        if (strcasestr(definition->name, words[kind]))
            return kind;
    return BOTTLENECK_OTHER;
}

static void add_with_parts(const struct planter *planter, struct topdown_tree *tree, struct topdown_node node)
{
    const struct binding *whole = &planter->bindings->items[node.binding];
    u32 place = (u32)tree->count;
    u32 event = binding_first_event(whole);
    node.group = event == NO_ID ? NO_ID : planter->events->events.items[event].group;
    vector_push(tree, node);
    planter->is_placed[node.binding] = true;
    for (u32 i = 0; i < planter->bindings->count; i++) {
        const struct binding *part = &planter->bindings->items[i];
        if (planter->is_placed[i] || part->metric->topdown_level != whole->metric->topdown_level + 1)
            continue;
        if (definition_is_called(whole->metric->definition, part->metric->definition->parent) &&
            are_of_one_tree(planter, whole, part))
            add_with_parts(planter, tree, (struct topdown_node){i, .parent = place, node.kind});
    }
}

static struct topdown_tree *tree_for(const struct planter *planter, struct topdown_forest *forest,
                                     const struct binding *binding)
{
    FOR_EACH (tree, forest)
        if (are_of_one_tree(planter, &planter->bindings->items[tree->items[0].binding], binding))
            return tree;
    return vector_extend(forest, 1);
}

void topdown_forest_init(struct topdown_forest *forest, const struct binding_list *bindings,
                         const struct event_list *events)
{
    *forest = (struct topdown_forest){0};
    AUTO_FREE bool *is_placed = NEW_ARRAY(bool, bindings->count);
    struct planter planter = {bindings, events, is_placed};
    for (u32 i = 0; i < bindings->count; i++) {
        const struct binding *binding = &bindings->items[i];
        if (binding->metric->topdown_level == 1)
            add_with_parts(&planter, tree_for(&planter, forest, binding),
                           (struct topdown_node){i, .parent = NO_ID, kind_of(binding->metric->definition)});
    }
}

void topdown_forest_deinit(struct topdown_forest *forest)
{
    FOR_EACH (tree, forest)
        vector_deinit(tree);
    vector_deinit(forest);
}

static bool is_rival(const struct topdown_node *node, u32 parent)
{
    return node->parent == parent && (parent != NO_ID || node->kind != BOTTLENECK_RETIRING);
}

/* NULL if any is withheld, or none is clearly the greatest. */
static const struct topdown_node *greatest_part(const struct topdown_tree *tree,
                                                const struct estimate *estimates, u32 parent)
{
    const struct topdown_node *greatest = NULL;
    FOR_EACH (node, tree) {
        if (!is_rival(node, parent))
            continue;
        if (estimates[node->binding].withheld)
            return NULL;
        if (!greatest || estimates[node->binding].value > estimates[greatest->binding].value)
            greatest = node;
    }
    FOR_EACH (node, tree) {
        if (!greatest || node == greatest || !is_rival(node, parent))
            continue;
        const struct estimate *best = &estimates[greatest->binding];
        const struct estimate *other = &estimates[node->binding];
        if (best->value - other->value <= hypot(best->error, other->error))
            return NULL;
    }
    return greatest;
}

static const struct topdown_node *bottleneck_of_level_1(const struct topdown_tree *tree,
                                                        const struct estimate *estimates)
{
    FOR_EACH (node, tree) {
        const struct estimate *share = &estimates[node->binding];
        bool is_retiring = node->parent == NO_ID && node->kind == BOTTLENECK_RETIRING;
        if (is_retiring && !share->withheld && share->value - share->error > MOSTLY_RETIRING)
            return node;
    }
    const struct topdown_node *loss = greatest_part(tree, estimates, NO_ID);
    return loss && estimates[loss->binding].value >= LEAST_LOSS ? loss : NULL;
}

const struct topdown_node *topdown_bottleneck(const struct topdown_tree *tree,
                                              const struct estimate *estimates)
{
    const struct topdown_node *found = NULL;
    const struct topdown_node *next = bottleneck_of_level_1(tree, estimates);
    while (next) {
        found = next;
        next = greatest_part(tree, estimates, (u32)(found - tree->items));
    }
    return found;
}

/* Deeper levels, and methods with no share for retiring, are not meant to add up. */
static bool is_divided_exactly(const struct topdown_tree *tree, u32 whole)
{
    if (whole != NO_ID)
        return tree->items[whole].parent == NO_ID;
    FOR_EACH (node, tree)
        if (node->kind == BOTTLENECK_RETIRING)
            return true;
    return false;
}

bool topdown_parts_are_at_odds(const struct topdown_tree *tree, const struct binding_list *bindings,
                               u32 whole)
{
    if (!is_divided_exactly(tree, whole))
        return false;
    const struct topdown_node *first = &tree->items[whole == NO_ID ? 0 : whole];
    if (bindings->items[first->binding].withheld)
        return false;
    double rest = whole == NO_ID ? 1 : bindings->items[first->binding].value;
    bool has_several_groups = false;
    FOR_EACH (node, tree) {
        if (node->parent != whole)
            continue;
        const struct binding *part = &bindings->items[node->binding];
        if (part->withheld)
            return false;
        rest -= part->value;
        has_several_groups |= node->group != first->group;
    }
    return has_several_groups && fabs(rest) > MOST_DISCREPANCY;
}

const struct topdown_node *topdown_bottleneck_of_counts(const struct topdown_tree *tree,
                                                        const struct binding_list *bindings)
{
    AUTO_FREE struct estimate *estimates = NEW_ARRAY(struct estimate, bindings->count);
    for (size_t i = 0; i < bindings->count; i++)
        estimates[i] =
            (struct estimate){.value = bindings->items[i].value, .withheld = bindings->items[i].withheld};
    FOR_EACH (node, tree)
        if (topdown_parts_are_at_odds(tree, bindings, node->parent))
            estimates[node->binding].withheld = "at odds";
    return topdown_bottleneck(tree, estimates);
}

bool topdown_leads_to(const struct topdown_tree *tree, u32 binding, const struct topdown_node *bottleneck)
{
    const struct topdown_node *node = bottleneck;
    while (node && node->binding != binding)
        node = node->parent == NO_ID ? NULL : &tree->items[node->parent];
    return node != NULL;
}
