#include "profile/flame.h"

#include "base/sort.h"
#include "symbols/demangle.h"

/* What a node of the profile's stacks became, under the root that it was last wanted for. */
struct conversion {
    u32 root, node_plus_one;
};

struct converter {
    struct flame *flame;
    struct profile *profile;
    struct conversion *conversions;
    struct id_list functions; /* plus one, by the frame */
    struct id_list path;
};

static void converter_deinit(struct converter *converter)
{
    free(converter->conversions);
    id_list_deinit(&converter->functions);
    id_list_deinit(&converter->path);
}

void flame_deinit(struct flame *flame)
{
    map_deinit(&flame->nodes);
    map_deinit(&flame->functions);
    string_table_deinit(&flame->names);
}

static u32 add_function(struct flame *flame, const char *name, const struct binary *binary,
                        enum flame_kind kind)
{
    u32 text = string_table_intern_bytes(&flame->names, name,
                                         flame->across_builds ? name_stem_length(name) : strlen(name));
    u64 home = binary ? string_table_intern(&flame->names, binary->name) : NO_ID;
    u32 id = id_map_intern(&flame->functions.index, kind, home << 32 | text, (u32)flame->functions.count);
    if (id == flame->functions.count)
        vector_push(&flame->functions,
                    (struct flame_function){string_table_text(&flame->names, text), binary, kind});
    return id;
}

static u32 add_node(struct flame *flame, u32 caller, u32 function)
{
    u32 fresh = (u32)flame->nodes.count, id;
    struct flame_node *above = caller == NO_ID ? NULL : &flame->nodes.items[caller];
    if (above && !above->first_callee)
        id = above->first_callee = fresh;
    else if (above && flame->nodes.items[above->first_callee].function == function)
        id = above->first_callee;
    else
        id = id_map_intern(&flame->nodes.index, caller, function, fresh);
    if (id == fresh)
        vector_push(&flame->nodes, (struct flame_node){caller, function, above ? above->depth + 1 : 0, 0});
    return id;
}

static u32 function_of_frame(struct converter *converter, u32 frame)
{
    struct places *places = &converter->profile->places;
    if (frame >= converter->functions.count)
        vector_extend(&converter->functions, places->frames.count - converter->functions.count);
    if (!converter->functions.items[frame]) {
        const struct function *function = places_function_in(places, frame);
        converter->functions.items[frame] =
            1 + add_function(converter->flame,
                             places_function_title(places, places->frames.items[frame].function),
                             places_binary_of(places, function->location),
                             function->kind == FUNCTION_INLINED ? FLAME_INLINED : FLAME_CODE);
    }
    return converter->functions.items[frame] - 1;
}

static u32 add_stack(struct converter *converter, u32 stack, u32 root)
{
    struct profile *profile = converter->profile;
    const struct stack_node *stacks = profile->stacks.nodes.items;
    struct conversion *conversions = converter->conversions;
    for (; stack < STACK_ROOT && (!conversions[stack].node_plus_one || conversions[stack].root != root);
         stack = stacks[stack].caller)
        vector_push(&converter->path, stack);
    u32 node = stack < STACK_ROOT ? conversions[stack].node_plus_one - 1 : root;
    while (converter->path.count) {
        stack = converter->path.items[--converter->path.count];
        struct frame_span span = places_frames_of(&profile->places, stacks[stack].location);
        for (u32 frame = span.first + span.count; frame-- > span.first;)
            node = add_node(converter->flame, node,
                            function_of_frame(converter, profile->places.frame_lists.items[frame]));
        conversions[stack] = (struct conversion){root, node + 1};
    }
    return node;
}

static u32 add_root(struct flame *flame, const struct profile *profile, u32 comm, enum stack_end end)
{
    u32 root = NO_ID;
    if (flame->with_commands)
        root = add_node(
            flame, root,
            add_function(flame, string_table_text(&profile->replay.tasks.names, comm), NULL, FLAME_COMMAND));
    AUTO_FREE char *cut = stack_end_marker(end);
    return cut ? add_node(flame, root, add_function(flame, cut, NULL, FLAME_CUT)) : root;
}

u32 *flame_add_profile(struct flame *flame, struct profile *profile)
{
    SCOPED(converter) converter = {flame, profile,
                                   .conversions = NEW_ARRAY(struct conversion, profile->stacks.nodes.count)};
    AUTO_FREE u8 *ends = stack_tree_judge(&profile->stacks, &profile->places);
    SCOPED(id_map) roots = {0}; /* each plus one */
    u32 *nodes = NEW_ARRAY(u32, profile->entries.count);
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        u32 comm = profile_context(profile, entry->context)->comm,
            root = id_map_find(&roots, comm, ends[entry->stack]);
        if (root == NO_ID)
            id_map_set(&roots, comm, ends[entry->stack],
                       root = add_root(flame, profile, comm, ends[entry->stack]) + 1);
        nodes[i] = add_stack(&converter, entry->stack, root - 1);
    }
    return nodes;
}

static int compare_names(const void *left, const void *right, void *context)
{
    const struct flame *flame = context;
    u32 a = *(const u32 *)left, b = *(const u32 *)right;
    int order = strcmp(flame->functions.items[a].name, flame->functions.items[b].name);
    return order ? order : COMPARE(a, b);
}

u32 *flame_walk(const struct flame *flame)
{
    SCOPED(id_list) functions = {0};
    for (u32 i = 0; i < flame->functions.count; i++)
        vector_push(&functions, i);
    vector_sort_with(&functions, compare_names, (void *)flame);
    AUTO_FREE u32 *ranks = NEW_ARRAY(u32, functions.count);
    for (u32 i = 0; i < functions.count; i++)
        ranks[functions.items[i]] = i;

    /* First the size of each subtree; then, once a node has its place, the next one that is free below it. */
    size_t count = flame->nodes.count;
    AUTO_FREE u32 *room = NEW_ARRAY(u32, count);
    AUTO_FREE struct keyed_id *sorted = NEW_ARRAY(struct keyed_id, count);
    for (u32 i = (u32)count; i--;) {
        const struct flame_node *node = &flame->nodes.items[i];
        sorted[i] = (struct keyed_id){(u64)node->depth * functions.count + ranks[node->function], i};
        room[i]++;
        if (node->caller != NO_ID)
            room[node->caller] += room[i];
    }
    sort_by_key(sorted, count, sizeof *sorted);
    u32 *walk = NEW_ARRAY(u32, count), next_root = 0;
    for (size_t i = 0; i < count; i++) {
        u32 id = sorted[i].id, caller = flame->nodes.items[id].caller;
        u32 *next = caller == NO_ID ? &next_root : &room[caller], place = *next;
        walk[place] = id;
        *next += room[id];
        room[id] = place + 1;
    }
    return walk;
}

struct sampled *flame_weigh(const struct flame *flame, const struct profile *profile,
                            const u32 *node_of_entry, u32 event)
{
    struct sampled *weights = NEW_ARRAY(struct sampled, flame->nodes.count);
    for (size_t i = 0; i < profile->entries.count; i++)
        if (profile->entries.items[i].event == event)
            sampled_add(&weights[node_of_entry[i]], entry_sampled(&profile->entries.items[i]));
    return weights;
}

struct sampled flame_add_up(const struct flame *flame, struct sampled *weights)
{
    struct sampled all = {0};
    for (size_t i = flame->nodes.count; i--;)
        sampled_add(flame->nodes.items[i].caller == NO_ID ? &all : &weights[flame->nodes.items[i].caller],
                    weights[i]);
    return all;
}
