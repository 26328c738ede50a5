#include "capture/open/drain_layout.h"

#include "base/containers/map.h"
#include "base/text.h"

static struct cpu_place place_of(const struct topology *topology, u32 cpu)
{
    return cpu < topology->count ? topology->items[cpu] : (struct cpu_place){0};
}

enum unit { UNIT_CPU, UNIT_CORE, UNIT_PACKAGE, UNIT_NODE };

static const char *const unit_names[] = {"cpu", "core", "package", "numa"};

/* What the CPUs of one unit have in common. */
static u64 key_of(const struct topology *topology, enum unit unit, u32 cpu)
{
    struct cpu_place place = place_of(topology, cpu);
    if (unit == UNIT_CORE)
        return (u64)(u16)place.socket << 48 | (u64)(u16)place.die << 32 | place.core;
    if (unit == UNIT_PACKAGE)
        return place.socket;
    return unit == UNIT_NODE ? place.domain : cpu;
}

static struct error *group_by_unit(struct drain_layout *layout, enum unit unit, const struct id_list *online)
{
    SCOPED(topology) topology = {0};
    topology_init(&topology);
    if (unit == UNIT_NODE)
        TRY(topology_find_nodes(&topology));
    SCOPED(id_map) group_of_key = {0};
    FOR_EACH (cpu, online) {
        u64 key = key_of(&topology, unit, *cpu);
        if (id_map_find(&group_of_key, 0, key) == NO_ID) {
            id_map_set(&group_of_key, 0, key, (u32)layout->count);
            vector_extend(layout, 1);
        }
        struct drain_group *group = &layout->items[id_map_find(&group_of_key, 0, key)];
        vector_push(&group->cpus, *cpu);
        vector_push(&group->affinity, *cpu);
    }
    return NULL;
}

/* As in perf, CPUs that are not there are passed over. `taken` has those of the earlier masks of its kind. */
static struct error *parse_mask(const char *text, const struct id_list *online, struct id_list *taken,
                                struct id_list *mask)
{
    SCOPED(id_list) named = {0};
    TRY(cpu_list_parse(&named, text));
    FOR_EACH (cpu, &named) {
        if (!id_list_contains(online, *cpu))
            continue;
        if (id_list_contains(taken, *cpu))
            return error_new(ERROR_BAD_VALUE, "CPU %u is in the masks of two threads", *cpu);
        vector_push(taken, *cpu);
        vector_push(mask, *cpu);
    }
    return mask->count ? NULL : error_new(ERROR_BAD_VALUE, "none of the CPUs %s is online", text);
}

static struct error *group_by_masks(struct drain_layout *layout, const char *spec,
                                    const struct id_list *online)
{
    SCOPED(id_list) served = {0};
    SCOPED(id_list) run_on = {0};
    SCOPED(text_list) pairs = {0};
    text_list_split(&pairs, spec, ":");
    FOR_EACH (pair, &pairs) {
        SCOPED(text_list) masks = {0};
        text_list_split(&masks, *pair, "/");
        if (masks.count != 2) {
            drain_layout_deinit(layout);
            break;
        }
        struct drain_group *group = vector_extend(layout, 1);
        TRY(parse_mask(masks.items[0], online, &served, &group->cpus));
        TRY(parse_mask(masks.items[1], online, &run_on, &group->affinity));
    }
    if (!layout->count)
        return error_new(ERROR_BAD_VALUE,
                         "give cpu, core, package or numa; or for each thread the CPUs that it "
                         "serves and those that it runs on, as in 0-3/3:4-7/7");
    layout->is_by_masks = true;
    return NULL;
}

struct error *drain_layout_parse(struct drain_layout *layout, const char *spec)
{
    drain_layout_deinit(layout);
    SCOPED(id_list) online = {0};
    TRY(cpus_online(&online));
    for (size_t unit = 0; unit < COUNT_OF(unit_names); unit++)
        if (strcasecmp(spec, unit_names[unit]) == 0)
            return group_by_unit(layout, (enum unit)unit, &online);
    return group_by_masks(layout, spec, &online);
}

static void divide_node(struct drain_layout *layout, const struct id_list *node, const struct id_list *cpus,
                        const struct id_list *allowed, size_t most_each)
{
    struct drain_group *group = NULL;
    FOR_EACH (cpu, node) {
        if (!id_list_contains(cpus, *cpu))
            continue;
        if (!group || group->cpus.count == most_each) {
            group = vector_extend(layout, 1);
            FOR_EACH (near, node)
                if (id_list_contains(allowed, *near))
                    vector_push(&group->affinity, *near);
        }
        vector_push(&group->cpus, *cpu);
    }
}

struct error *drain_layout_choose(struct drain_layout *layout, const struct id_list *cpus,
                                  const struct id_list *allowed)
{
    enum { CPUS_FOR_EACH_THREAD = 8 };
    if (cpus->count <= CPUS_FOR_EACH_THREAD)
        return NULL;
    SCOPED(drain_layout) nodes = {0};
    TRY(drain_layout_parse(&nodes, unit_names[UNIT_NODE]));
    FOR_EACH (node, &nodes)
        divide_node(layout, &node->cpus, cpus, allowed, CPUS_FOR_EACH_THREAD);
    return NULL;
}

size_t drain_layout_group_of(const struct drain_layout *layout, u32 cpu)
{
    size_t group = 0;
    while (group < layout->count && !id_list_contains(&layout->items[group].cpus, cpu))
        group++;
    return group;
}

void drain_layout_deinit(struct drain_layout *layout)
{
    FOR_EACH (group, layout) {
        id_list_deinit(&group->cpus);
        id_list_deinit(&group->affinity);
    }
    vector_deinit(layout);
    layout->is_by_masks = false;
}
