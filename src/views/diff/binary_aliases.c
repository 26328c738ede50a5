#include "views/diff/binary_aliases.h"

#include "symbols/demangle.h"

struct listed_function {
    u32 binary;
    u32 name;
};

/* The named functions of each binary that has samples. */
struct function_index {
    struct string_table binaries;
    MAP(struct listed_function) functions; /* by binary and name */
};

static void function_index_deinit(struct function_index *index)
{
    string_table_deinit(&index->binaries);
    map_deinit(&index->functions);
}

/* All JIT code without a name counts as one function, so that two processes' can be paired. */
static const char *name_to_list(const struct function *function, struct binary *binary,
                                const struct script_aliases *scripts)
{
    if (function->symbol)
        return script_alias(scripts, binary_symbol_name(binary, function->symbol));
    return binary->kind == BINARY_JIT ? "" : NULL;
}

static void function_index_init(struct function_index *index, const struct code_table *code,
                                const struct script_aliases *scripts, struct string_table *names)
{
    *index = (struct function_index){0};
    FOR_EACH (function, &code->functions) {
        struct binary *binary = code_binary_of(code, function);
        if (!binary)
            continue;
        struct listed_function listed = {.binary = string_table_intern(&index->binaries, binary->name)};
        const char *name = name_to_list(function, binary, scripts);
        if (!name)
            continue;
        listed.name = string_table_intern_bytes(names, name, name_stem_length(name));
        map_intern(&index->functions, listed.binary, listed.name, listed);
    }
}

static bool function_index_has(const struct function_index *index, const char *binary)
{
    return string_table_find(&index->binaries, binary) != NO_ID;
}

/* The candidate of the new side that shares the most functions with an old binary, if those are at least half
 * of what either of the two has; or NO_ID. */
static u32 find_successor(const struct function_index *old, u32 binary, const struct function_index *new,
                          const struct id_list *candidates)
{
    u32 old_size = 0;
    FOR_EACH (function, &old->functions)
        if (function->binary == binary)
            old_size++;
    AUTO_FREE u32 *sizes = NEW_ARRAY(u32, new->binaries.count);
    AUTO_FREE u32 *shared = NEW_ARRAY(u32, new->binaries.count);
    FOR_EACH (function, &new->functions) {
        sizes[function->binary]++;
        if (map_find(&old->functions, binary, function->name))
            shared[function->binary]++;
    }
    u32 best = NO_ID;
    FOR_EACH (id, candidates) {
        bool is_alike = shared[*id] && 2 * shared[*id] >= MIN(old_size, sizes[*id]);
        if (is_alike && (best == NO_ID || shared[*id] > shared[best]))
            best = *id;
    }
    return best;
}

static bool has_alias(const struct binary_aliases *aliases, const char *name)
{
    return string_table_find(&aliases->names, name) != NO_ID;
}

static void add_alias(struct binary_aliases *aliases, const char *name, const char *alias)
{
    string_table_intern(&aliases->names, name);
    text_list_add(&aliases->aliases, alias);
}

/* JIT code is named after its process, which has another number in each run. */
static void join_jit(struct binary_aliases *aliases, const struct code_table *code)
{
    FOR_EACH (number, &code->locations->used_binaries) {
        const struct binary *binary = code->locations->binaries.items[*number];
        if (binary_is_of_jit(binary) && !has_alias(aliases, binary->name))
            add_alias(aliases, binary->name, "[JIT]");
    }
}

void binary_aliases_init(struct binary_aliases *aliases, const struct profile *old, const struct profile *new,
                         bool joins_jit, struct notes *notes)
{
    *aliases = (struct binary_aliases){0};
    script_aliases_init(&aliases->scripts, profile_code(old), profile_code(new));
    if (joins_jit) {
        join_jit(aliases, profile_code(old));
        join_jit(aliases, profile_code(new));
    }
    SCOPED(string_table) names = {0};
    SCOPED(function_index) before;
    SCOPED(function_index) after;
    function_index_init(&before, profile_code(old), &aliases->scripts, &names);
    function_index_init(&after, profile_code(new), &aliases->scripts, &names);

    SCOPED(id_list) only_new = {0};
    for (u32 i = 0; i < after.binaries.count; i++) {
        const char *name = string_table_text(&after.binaries, i);
        if (!function_index_has(&before, name) && !has_alias(aliases, name))
            vector_push(&only_new, i);
    }
    for (u32 i = 0; i < before.binaries.count && only_new.count; i++) {
        const char *name = string_table_text(&before.binaries, i);
        if (function_index_has(&after, name) || has_alias(aliases, name))
            continue;
        u32 successor = find_successor(&before, i, &after, &only_new);
        if (successor == NO_ID)
            continue;
        const char *alias = string_table_text(&after.binaries, successor);
        notes_add(notes, NOTE_BINARIES_PAIRED, "%s is compared with %s, which has the same functions.", name,
                  alias);
        add_alias(aliases, name, alias);
    }
}

void binary_aliases_deinit(struct binary_aliases *aliases)
{
    string_table_deinit(&aliases->names);
    text_list_deinit(&aliases->aliases);
    script_aliases_deinit(&aliases->scripts);
}

const char *binary_alias(const struct binary_aliases *aliases, const char *name)
{
    if (!aliases || !aliases->names.count)
        return name;
    u32 id = string_table_find(&aliases->names, name);
    return id == NO_ID ? name : aliases->aliases.items[id];
}

char *function_title_with_alias(const struct binary_aliases *aliases, const struct code_table *code,
                                const struct function *function)
{
    if (function->kind != FUNCTION_UNNAMED)
        return text_copy(aliases ? script_alias(&aliases->scripts, function->name) : function->name);
    const struct binary *binary = code_binary_of(code, function);
    return code_title_of_binary(binary->kind, binary_alias(aliases, binary->name));
}
