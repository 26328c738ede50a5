#include "views/table/sort_keys.h"

#include <strings.h>

u32 sort_key_list_find(const struct sort_key_list *list, const struct dimension *dimension)
{
    for (u32 i = 0; i < list->count; i++)
        if (list->items[i].dimension == dimension)
            return i;
    return NO_ID;
}

/* A key that is there already keeps its place. */
static void add_key(struct sort_key_list *list, struct sort_key key)
{
    u32 place = sort_key_list_find(list, key.dimension);
    if (place == NO_ID)
        list->items[list->count++] = key;
    else if (key.heading)
        list->items[place].heading = key.heading;
}

void sort_key_list_add(struct sort_key_list *list, const struct dimension *dimension)
{
    add_key(list, (struct sort_key){dimension, .heading = dimension->heading});
}

static bool has_name(const struct text_list *names, const char *wanted)
{
    FOR_EACH (name, names)
        if (strcasecmp(*name, wanted) == 0)
            return true;
    return false;
}

const struct dimension *sort_key_named(const char *name, struct recorded_keys recorded)
{
    return label_keys_find(recorded.of_labels, name) ?: dimension_named(name) ?: trace_keys_find(recorded.of_traces, name);
}

static struct error *refuse_name(const char *name, struct recorded_keys recorded)
{
    SCOPED(text_list) known = {0};
    dimension_list_names(&known);
    label_keys_list_names(recorded.of_labels, &known);
    trace_keys_list_names(recorded.of_traces, &known);
    AUTO_FREE char *all = text_list_join(&known, ", ");
    struct error *error = error_new(ERROR_UNKNOWN_SORT_KEY, "there is no sort key '%s'", name);
    return error_hint(error_suggest(error, name, &known), "The keys are %s, and the name of any metric.",
                      all);
}

/* Copies the names without their braces, and lists the places of those that share a level with the one
 * before. */
static struct error *take_off_braces(const struct text_list *words, struct text_list *names,
                                     struct id_list *sharers)
{
    bool is_within = false;
    FOR_EACH (word, words) {
        bool opens = **word == '{';
        bool closes = text_ends_with(*word, "}");
        if (opens ? is_within : closes && !is_within)
            return error_new(ERROR_BAD_VALUE, "the sort key '%s' has a brace too many", *word);
        if (is_within)
            vector_push(sharers, (u32)names->count);
        char *name = *vector_push(names, text_copy(opens ? *word + 1 : *word));
        if (closes)
            name[strlen(name) - 1] = '\0';
        is_within = (is_within || opens) && !closes;
    }
    return is_within ? error_new(ERROR_BAD_VALUE, "the sort keys have a { that no } closes") : NULL;
}

struct error *sort_key_list_parse(struct sort_key_list *list, const struct text_list *words,
                                  struct recorded_keys recorded)
{
    /* A profile may need some dimensions beside the keys. */
    enum { KEY_LIMIT = DIMENSION_LIMIT - DIMENSION_ID_COUNT };
    SCOPED(text_list) names = {0};
    SCOPED(id_list) sharers = {0};
    TRY(take_off_braces(words, &names, &sharers));
    for (u32 i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (list->count >= KEY_LIMIT)
            return error_new(ERROR_PAST_LIMIT, "there can be at most %d sort keys", KEY_LIMIT);
        const struct dimension *dimension = sort_key_named(name, recorded);
        if (!dimension)
            return refuse_name(name, recorded);
        bool shares_level = id_list_contains(&sharers, i);
        /* To perf, which has no tid key, pid means the thread. So it does here, unless tid stands beside it.
         */
        if (strcasecmp(name, "pid") == 0 && !has_name(&names, "tid")) {
            add_key(list, (struct sort_key){dimension_of(DIMENSION_PID), NULL, shares_level});
            add_key(list, (struct sort_key){dimension_of(DIMENSION_TID), "    Pid:Command", true});
        } else {
            add_key(list, (struct sort_key){dimension, dimension->heading, shares_level});
        }
    }
    return NULL;
}

size_t sort_key_list_level_count(const struct sort_key_list *list)
{
    size_t count = 1;
    for (size_t i = 1; i < list->count; i++)
        if (!list->items[i].shares_level)
            count++;
    return count;
}

void sort_key_list_explain(const struct sort_key_list *list, u64 sample_fields, struct notes *notes)
{
    FOR_EACH_KEY (key, list)
        if (key->dimension->needed_field & ~sample_fields)
            notes_add(notes, NOTE_MISSING_FIELD,
                      "The samples do not say their %s. Record with %s to sort by it.", key->dimension->name,
                      key->dimension->cure);
}
