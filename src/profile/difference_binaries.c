#include "profile/difference.h"
#include "symbols/demangle.h"

/* The named functions of each binary that has samples. */
struct inventory {
    struct string_table binaries;
    MAP(struct keyed_name) functions; /* by binary and name */
};

struct keyed_name {
    u32 binary, name;
};

static void inventory_deinit(struct inventory *inventory)
{
    string_table_deinit(&inventory->binaries);
    map_deinit(&inventory->functions);
}

static void inventory_init(struct inventory *inventory, struct places *places, struct string_table *names)
{
    *inventory = (struct inventory){0};
    FOR_EACH (function, &places->functions) {
        struct binary *binary = places_binary_of(places, function->location);
        const char *name = function->symbol             ? binary_symbol_name(binary, function->symbol)
                           : binary->kind == BINARY_JIT ? ""
                                                        : NULL;
        struct keyed_name key = {string_table_intern(&inventory->binaries, binary->name),
                                 name ? string_table_intern_bytes(names, name, name_stem_length(name))
                                      : NO_ID};
        if (name)
            *map_entry(&inventory->functions, key.binary, key.name) = key;
    }
}

/* The binary of the new side that has at least half of the functions of an old one, or half of whose own that
 * has. */
static u32 find_heir(const struct inventory *old, u32 binary, const struct inventory *new,
                     const struct id_list *candidates)
{
    AUTO_FREE u32 *shared = NEW_ARRAY(u32, new->binaries.count);
    AUTO_FREE u32 *sizes = NEW_ARRAY(u32, new->binaries.count);
    u32 size = 0, best = NO_ID;
    FOR_EACH (function, &old->functions)
        size += function->binary == binary;
    FOR_EACH (function, &new->functions) {
        sizes[function->binary]++;
        shared[function->binary] += map_find(&old->functions, binary, function->name) != NULL;
    }
    FOR_EACH (id, candidates)
        if (shared[*id] && 2 * shared[*id] >= MIN(size, sizes[*id]) &&
            (best == NO_ID || shared[*id] > shared[best]))
            best = *id;
    return best;
}

void difference_pair_binaries(struct profile *old, struct profile *new, struct notes *notes)
{
    SCOPED(string_table) names = {0};
    SCOPED(inventory) before;
    SCOPED(inventory) after;
    inventory_init(&before, &old->places, &names);
    inventory_init(&after, &new->places, &names);
    SCOPED(id_list) newcomers = {0};
    for (u32 i = 0; i < after.binaries.count; i++)
        if (string_table_find(&before.binaries, string_table_text(&after.binaries, i)) == NO_ID)
            vector_push(&newcomers, i);
    for (u32 i = 0; i < before.binaries.count && newcomers.count; i++) {
        const char *name = string_table_text(&before.binaries, i);
        u32 heir = string_table_find(&after.binaries, name) == NO_ID
                       ? find_heir(&before, i, &after, &newcomers)
                       : NO_ID;
        if (heir == NO_ID)
            continue;
        notes_add(notes, "%s is compared with %s, which has the same functions.", name,
                  string_table_text(&after.binaries, heir));
        FOR_EACH (binary, old->places.binaries)
            if (text_equal((*binary)->name, name))
                text_replace(&(*binary)->name, string_table_text(&after.binaries, heir));
    }
}
