#include "profile/dimensions/label_keys.h"

#include <strings.h>

struct label_key {
    struct dimension dimension;
    char *name;
};

/* A key must not take the place of a column that JSON and CSV have anyway, or of a sort key of perf's. */
static bool needs_prefix(const char *key)
{
    static const char *const columns[] = {
        "self",    "children",   "metrics", "children_metrics", "calls",    "rows",
        "callers", "callees",    "inlined", "presence",         "event",    "group",
        "level",   "section",    "role",    "samples",          "period",   "percent",
        "setup",   "bottleneck", "sample",  "overhead",         "recursive"};
    const struct dimension *dimension = dimension_named(key);
    return (dimension && !dimension->yields_to_metric) || text_is_among(key, columns, COUNT_OF(columns));
}

static const char *heading_of(const char *key)
{
    if (text_equal(key, LABEL_HOST))
        return "Host";
    return text_equal(key, LABEL_CPU_MODEL) ? "CPU Model" : key;
}

void label_keys_add(struct label_keys *keys, const char *key)
{
    u32 id = string_table_intern(&keys->keys, key);
    if (id < keys->dimensions.count)
        return;
    const char *kept = string_table_text(&keys->keys, id);
    struct label_key *added = NEW(struct label_key);
    added->name = text_format("%s%s", needs_prefix(key) ? LABEL_PREFIX : "", key);
    added->dimension = (struct dimension){.name = added->name,
                                          .heading = heading_of(kept),
                                          .source = FROM_RECORDING,
                                          .label = kept,
                                          .bounds_counter = true,
                                          .yields_to_metric = true};
    vector_push(&keys->dimensions, added);
}

void label_keys_deinit(struct label_keys *keys)
{
    FOR_EACH (key, &keys->dimensions) {
        free((*key)->name);
        free(*key);
    }
    vector_deinit(&keys->dimensions);
    string_table_deinit(&keys->keys);
}

/* As with every sort key, letter case does not matter; unless two labels differ only in that. */
const struct dimension *label_keys_find(const struct label_keys *keys, const char *word)
{
    if (!keys)
        return NULL;
    const char *key = text_after(word, LABEL_PREFIX);
    const struct dimension *found = NULL;
    FOR_EACH (each, &keys->dimensions) {
        const struct dimension *dimension = &(*each)->dimension;
        if (text_equal(dimension->name, word) || (key && text_equal(dimension->label, key)))
            return dimension;
        if (!found && strcasecmp(dimension->name, word) == 0)
            found = dimension;
    }
    return found;
}

void label_keys_list_names(const struct label_keys *keys, struct text_list *names)
{
    for (size_t i = 0; keys && i < keys->dimensions.count; i++)
        text_list_add(names, keys->dimensions.items[i]->name);
}

const struct dimension *label_keys_at(const struct label_keys *keys, size_t index)
{
    return &keys->dimensions.items[index]->dimension;
}
