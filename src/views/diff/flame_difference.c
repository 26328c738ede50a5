#include "views/diff/flame_difference.h"

static struct sampled *weigh_side(const struct flame *flame, const struct difference *difference,
                                  enum side side, const u32 *node_of_entry)
{
    const struct table *table = difference->tables[side];
    u32 member = difference->events.items[difference->sort_member].places[side];
    struct sampled *weights = flame_weigh(flame, table->profile, node_of_entry, table->events.items[member]);

    struct sampled whole = {0};
    for (size_t node = 0; node < flame->tree.count; node++)
        sampled_add(&whole, weights[node]);
    struct count count = difference_count(difference, side, difference->sort_member);
    for (size_t node = 0; node < flame->tree.count; node++) {
        struct part recorded = {.own = weights[node], .whole = whole};
        weights[node] =
            sampled_mean(part_without_multiplexing(recorded, count).own, difference->runs[side]->count);
    }
    return weights;
}

void flame_difference_init(struct flame_difference *flames, const struct difference *difference,
                           const struct binary_aliases *aliases)
{
    *flames = (struct flame_difference){.flame.across_builds = true};
    struct flame *flame = &flames->flame;
    AUTO_FREE u32 *old_nodes = flame_add_profile(flame, difference->tables[SIDE_OLD]->profile, aliases);
    AUTO_FREE u32 *new_nodes = flame_add_profile(flame, difference->tables[SIDE_NEW]->profile, aliases);
    flames->weights[SIDE_OLD] = weigh_side(flame, difference, SIDE_OLD, old_nodes);
    flames->weights[SIDE_NEW] = weigh_side(flame, difference, SIDE_NEW, new_nodes);
}

void flame_difference_deinit(struct flame_difference *flames)
{
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        free(flames->weights[side]);
    flame_deinit(&flames->flame);
}
