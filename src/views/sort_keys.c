#include "views/sort_keys.h"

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
        list->items[place] = key;
}

void sort_key_list_add(struct sort_key_list *list, const struct dimension *dimension)
{
    add_key(list, (struct sort_key){dimension, dimension->heading});
}

static bool has_name(const struct text_list *names, const char *wanted)
{
    FOR_EACH (name, names)
        if (strcasecmp(*name, wanted) == 0)
            return true;
    return false;
}

static struct error *refuse_name(const char *name)
{
    SCOPED(text_list) known = {0};
    dimension_list_names(&known);
    AUTO_FREE char *all = text_list_join(&known, ", ");
    struct error *error = error_new(ERROR_UNKNOWN_SORT_KEY, "there is no sort key '%s'", name);
    return error_hint(error_suggest(error, name, &known), "The keys are %s, and the name of any metric.",
                      all);
}

struct error *sort_key_list_parse(struct sort_key_list *list, const struct text_list *names)
{
    FOR_EACH (name, names) {
        const struct dimension *dimension = dimension_named(*name);
        if (!dimension)
            return refuse_name(*name);
        /* To perf, which has no tid key, pid means the thread. So it does here, unless tid stands beside it.
         */
        if (strcasecmp(*name, "pid") == 0 && !has_name(names, "tid")) {
            add_key(list, (struct sort_key){dimension_of(DIMENSION_PID), NULL});
            add_key(list, (struct sort_key){dimension_of(DIMENSION_TID), "    Pid:Command"});
        } else {
            sort_key_list_add(list, dimension);
        }
    }
    return NULL;
}

void sort_key_list_explain(const struct sort_key_list *list, u64 sample_fields, struct notes *notes)
{
    FOR_EACH_KEY (key, list)
        if (key->dimension->needed_field & ~sample_fields)
            notes_add(notes, NOTE_MISSING_FIELD,
                      "The samples do not say their %s. Record with %s to sort by it.", key->dimension->name,
                      key->dimension->cure);
}
