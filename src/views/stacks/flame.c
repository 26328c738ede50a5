#include "views/stacks/flame.h"

#include "events/kinds.h"
#include "symbols/demangle.h"

void flame_deinit(struct flame *flame)
{
    stack_tree_deinit(&flame->tree);
    stack_index_deinit(&flame->index);
    map_deinit(&flame->functions);
    string_table_deinit(&flame->names);
}

/* The name in `function` is replaced by the flame's own copy. */
static u32 intern_function(struct flame *flame, struct flame_function function)
{
    size_t length = flame->across_builds ? name_stem_length(function.name) : strlen(function.name);
    u32 name = string_table_intern_bytes(&flame->names, function.name, length);
    function.name = string_table_text(&flame->names, name);
    return map_intern(&flame->functions, function.kind, (u64)function.binary_name << 32 | name, function);
}

static u32 add_node(struct flame *flame, u32 caller, u32 function)
{
    return stack_tree_intern(&flame->tree, &flame->index, caller, function);
}

static u32 add_label(struct flame *flame, u32 caller, const char *name, enum flame_kind kind)
{
    struct flame_function label = {.name = name, .binary_name = NO_ID, .kind = kind};
    return add_node(flame, caller, intern_function(flame, label));
}

/* One profile on its way into the flame. */
struct translation {
    struct flame *flame;
    const struct profile *profile;
    const struct code_table *code;
    const struct binary_aliases *aliases;
    u32 *functions_plus_one;      /* by the profile's function */
    struct id_map roots_plus_one; /* by context and end */
};

static void translation_deinit(struct translation *translation)
{
    free(translation->functions_plus_one);
    id_map_deinit(&translation->roots_plus_one);
}

static u32 translate_function(struct translation *translation, u32 id)
{
    if (translation->functions_plus_one[id])
        return translation->functions_plus_one[id] - 1;
    const struct function *function = code_function(translation->code, id);
    const struct binary *binary = code_binary_of(translation->code, function);
    AUTO_FREE char *title = function_title_with_alias(translation->aliases, translation->code, function);
    struct flame *flame = translation->flame;
    const char *binary_name = flame->across_builds ? binary_name_in_any_process(binary) : binary->name;
    struct flame_function named = {
        .name = title,
        .binary = binary,
        .binary_name = string_table_intern(&flame->names, binary_alias(translation->aliases, binary_name)),
        .kind = function->kind == FUNCTION_INLINED ? FLAME_INLINED : FLAME_CODE,
    };
    u32 translated = intern_function(flame, named);
    translation->functions_plus_one[id] = translated + 1;
    return translated;
}

static u32 add_frames_of_location(void *context, u32 caller, u32 location)
{
    struct translation *translation = context;
    struct frame_list frames = code_frames_at(translation->code, location);
    for (u32 i = frames.count; i--;) {
        u32 function = code_frame(translation->code, frames.items[i]).function;
        caller = add_node(translation->flame, caller, translate_function(translation, function));
    }
    return caller;
}

static u32 add_root(struct translation *translation, u32 context, enum stack_end end)
{
    u32 root = NO_ID;
    if (translation->flame->with_commands)
        root = add_label(translation->flame, root,
                         profile_context_text(translation->profile, context, DIMENSION_COMM), FLAME_COMMAND);
    u32 cut_frame = code_cut_frame(translation->code, end);
    if (cut_frame != NO_ID)
        root = add_label(translation->flame, root, code_function_in(translation->code, cut_frame)->name,
                         FLAME_CUT);
    return root;
}

/* The node that an entry's stack goes below, or NO_ID. */
static u32 root_of(struct translation *translation, const struct entry *entry)
{
    enum stack_end end = profile_stack_end(translation->profile, entry->stack);
    u32 known = id_map_find(&translation->roots_plus_one, entry->context, end);
    if (known != NO_ID)
        return known - 1;
    u32 root = add_root(translation, entry->context, end);
    id_map_set(&translation->roots_plus_one, entry->context, end, root + 1);
    return root;
}

u32 *flame_add_profile(struct flame *flame, const struct profile *profile,
                       const struct binary_aliases *aliases)
{
    const struct code_table *code = profile_code(profile);
    SCOPED(translation) translation = {flame, profile, code, aliases,
                                       .functions_plus_one = NEW_ARRAY(u32, code->functions.count)};
    SCOPED(stack_translator) translator = {profile_stacks(profile), &translation,
                                           .extend = add_frames_of_location};
    const struct entry_list *entries = profile_entries(profile);
    u32 *nodes = NEW_ARRAY(u32, entries->count);
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        nodes[i] = stack_translate(&translator, entry->stack, root_of(&translation, entry));
    }
    return nodes;
}

static int compare_names(const void *left, const void *right, void *context)
{
    const struct flame_function *functions = context;
    u32 a = load_u32(left);
    u32 b = load_u32(right);
    int order = strcmp(functions[a].name, functions[b].name);
    return order ? order : COMPARE(a, b);
}

/* The place of each function in the order of their names. */
static u32 *rank_functions(const struct flame *flame)
{
    SCOPED(id_list) sorted = {0};
    for (u32 i = 0; i < flame->functions.count; i++)
        vector_push(&sorted, i);
    vector_sort_with(&sorted, compare_names, flame->functions.items);
    u32 *ranks = NEW_ARRAY(u32, sorted.count);
    for (u32 i = 0; i < sorted.count; i++)
        ranks[sorted.items[i]] = i;
    return ranks;
}

void flame_walk_init(struct flame_walk *walk, const struct flame *flame)
{
    AUTO_FREE u32 *ranks = rank_functions(flame);
    walk->places = stack_tree_preorder(&flame->tree, ranks, flame->functions.count);
    walk->depths = stack_tree_depths(&flame->tree);
    walk->nodes = NEW_ARRAY(u32, flame->tree.count);
    for (u32 node = 0; node < flame->tree.count; node++)
        walk->nodes[walk->places[node]] = node;
}

void flame_walk_deinit(struct flame_walk *walk)
{
    free(walk->nodes);
    free(walk->places);
    free(walk->depths);
}

struct sampled *flame_weigh(const struct flame *flame, const struct profile *profile,
                            const u32 *node_of_entry, u32 event)
{
    const struct entry_list *entries = profile_entries(profile);
    const struct event_list *events = profile_events(profile);
    struct sampled *weights = NEW_ARRAY(struct sampled, flame->tree.count);
    for (size_t i = 0; i < entries->count; i++)
        if (event_takes_in(events, event, entries->items[i].event))
            sampled_add(&weights[node_of_entry[i]], entry_sampled(&entries->items[i]));
    return weights;
}

struct sampled flame_add_up(const struct flame *flame, struct sampled *weights)
{
    struct sampled all = {0};
    for (size_t i = flame->tree.count; i--;) {
        u32 caller = flame->tree.items[i].caller;
        sampled_add(is_stack_node(caller) ? &weights[caller] : &all, weights[i]);
    }
    return all;
}
