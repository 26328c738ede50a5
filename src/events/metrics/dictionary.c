#include "events/metrics/dictionary.h"

#include "events/metrics/builtin.h"
#include "events/metrics/constants.h"
#include "events/metrics/formula_parser.h"
#include "events/names.h"
#include "events/syntax/parser.h"
#include "events/tables/vendor.h"

#include <strings.h>

void dictionary_deinit(struct dictionary *dictionary)
{
    definition_list_deinit(&dictionary->of_user);
    definition_list_deinit(&dictionary->of_recording);
    definition_list_deinit(&dictionary->used);
    vector_deinit(&dictionary->constants);
    text_list_deinit(&dictionary->event_names);
    arena_deinit(&dictionary->storage);
}

static const char *keep_text(struct dictionary *dictionary, const char *text)
{
    return text ? arena_copy(&dictionary->storage, text, strlen(text)) : NULL;
}

static const struct metric_definition *keep(struct dictionary *dictionary,
                                            const struct metric_definition *definition)
{
    struct metric_definition *copy = arena_copy(&dictionary->storage, definition, sizeof *definition);
    for (const struct definition_text *text = definition_texts; text->key; text++)
        definition_set_text(copy, text, keep_text(dictionary, definition_get_text(definition, text)));
    return copy;
}

const struct metric_definition *dictionary_define(struct dictionary *dictionary, const char *name,
                                                  const char *formula)
{
    return *vector_push(&dictionary->of_user,
                        keep(dictionary, &(struct metric_definition){.name = name, .formula = formula}));
}

static bool is_same_kind(const char *a, const char *b)
{
    return a && b ? text_equal(a, b) : a == b;
}

bool dictionary_add_recorded(struct dictionary *dictionary, const struct metric_definition *definition)
{
    FOR_EACH (each, &dictionary->of_recording) {
        const struct metric_definition *earlier = *each;
        if (text_equal(earlier->name, definition->name) &&
            is_same_kind(earlier->core_kind, definition->core_kind) &&
            definition_is_of_vendor(earlier) == definition_is_of_vendor(definition))
            return text_equal(earlier->formula, definition->formula);
    }
    vector_push(&dictionary->of_recording, keep(dictionary, definition));
    return true;
}

static const struct formula_constant *find_constant(const struct dictionary *dictionary, const char *name)
{
    FOR_EACH (constant, &dictionary->constants)
        if (strcasecmp(constant->name, name) == 0)
            return constant;
    return NULL;
}

bool dictionary_add_constant(struct dictionary *dictionary, const char *name, double value)
{
    const struct formula_constant *earlier = find_constant(dictionary, name);
    if (earlier)
        return earlier->value == value;
    vector_push(&dictionary->constants, (struct formula_constant){keep_text(dictionary, name), value});
    return true;
}

struct error *dictionary_constant(struct dictionary *dictionary, const char *name, double *value)
{
    const struct formula_constant *known = find_constant(dictionary, name);
    if (known) {
        *value = known->value;
        return NULL;
    }
    if (dictionary->is_of_other_machine)
        return error_hint(
            error_new(ERROR_BAD_FORMULA, "the recording does not say what %s was where it was made", name),
            "Give this --metric when measuring, or write the number in its place.");
    TRY(machine_constant(name, dictionary->is_core_wide, value));
    dictionary_add_constant(dictionary, name, *value);
    return NULL;
}

const struct metric_definition *dictionary_find_of_user(const struct dictionary *dictionary, const char *name)
{
    FOR_EACH (definition, &dictionary->of_user)
        if (definition_is_called(*definition, name))
            return *definition;
    return NULL;
}

static bool holds(const struct definition_list *list, const struct metric_definition *definition)
{
    FOR_EACH (each, list)
        if (*each == definition)
            return true;
    return false;
}

bool dictionary_is_of_user(const struct dictionary *dictionary, const struct metric_definition *definition)
{
    return holds(&dictionary->of_user, definition);
}

/* The places where definitions are, in the order in which they are searched. */
enum source { RECORDED_OWN, BUILT_IN, RECORDED_OF_VENDOR, TABLES, SOURCE_COUNT };

static void add_all(struct definition_list *list, const struct metric_definitions *definitions)
{
    FOR_EACH (definition, definitions)
        vector_push(list, definition);
}

static void list_source(const struct dictionary *dictionary, enum source source, struct definition_list *list)
{
    if (source == BUILT_IN) {
        for (const struct metric_definition *builtin = builtin_metrics; builtin->name; builtin++)
            vector_push(list, builtin);
    } else if (source == TABLES) {
        if (!dictionary->is_of_other_machine)
            add_all(list, vendor_metrics());
    } else {
        FOR_EACH (definition, &dictionary->of_recording)
            if (definition_is_of_vendor(*definition) == (source == RECORDED_OF_VENDOR))
                vector_push(list, *definition);
    }
}

typedef bool definition_test(const struct metric_definition *definition, const char *name);

/* The first source that has any gives them all, so the tables are read only if nothing else will do. */
static void search(const struct dictionary *dictionary, enum source first, enum source last,
                   definition_test *is_wanted, const char *name, struct definition_list *found)
{
    size_t before = found->count;
    for (enum source source = first; source <= last && found->count == before; source++) {
        SCOPED(definition_list) all = {0};
        list_source(dictionary, source, &all);
        FOR_EACH (definition, &all)
            if (is_wanted(*definition, name))
                vector_push(found, *definition);
    }
}

void dictionary_find(const struct dictionary *dictionary, const char *name, struct definition_list *found)
{
    const struct metric_definition *of_user = dictionary_find_of_user(dictionary, name);
    if (of_user)
        vector_push(found, of_user);
    else
        search(dictionary, RECORDED_OWN, TABLES, definition_is_called, name, found);
}

const struct metric_definition *dictionary_find_part(const struct dictionary *dictionary,
                                                     const struct metric_definition *within, const char *name)
{
    SCOPED(definition_list) found = {0};
    if (definition_is_of_vendor(within))
        search(dictionary, RECORDED_OF_VENDOR, TABLES, definition_is_called, name, &found);
    else
        search(dictionary, RECORDED_OWN, BUILT_IN, definition_is_called, name, &found);
    FOR_EACH (definition, &found) {
        const char *kind = (*definition)->core_kind;
        /* A table may give a metric the name of the one event that it shows. */
        if (*definition != within && (!kind || is_same_kind(kind, within->core_kind)))
            return *definition;
    }
    return holds(&found, within) && !dictionary_is_event(dictionary, name) ? within : NULL;
}

/* A vendor's group is the fuller, so cohort's own of that name serves only where there is no table. */
void dictionary_find_group(const struct dictionary *dictionary, const char *name,
                           struct definition_list *found)
{
    search(dictionary, RECORDED_OF_VENDOR, TABLES, definition_is_in_group, name, found);
    if (!found->count)
        search(dictionary, RECORDED_OWN, BUILT_IN, definition_is_in_group, name, found);
}

void dictionary_list_names(const struct dictionary *dictionary, struct text_list *names)
{
    SCOPED(definition_list) all = {0};
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        list_source(dictionary, source, &all);
    SCOPED(text_list) repeated = {0};
    FOR_EACH (each, &all) {
        const struct metric_definition *definition = *each;
        text_list_add(&repeated, definition->name);
        if (definition->other_name)
            text_list_add(&repeated, definition->other_name);
        if (definition->groups)
            text_list_split(&repeated, definition->groups, ";");
    }
    text_list_sort(&repeated);
    for (size_t i = 0; i < repeated.count; i++)
        if (i == 0 || !text_equal(repeated.items[i - 1], repeated.items[i]))
            text_list_add(names, repeated.items[i]);
}

bool dictionary_is_event(const struct dictionary *dictionary, const char *name)
{
    if (strpbrk(name, "/:") || text_equal(name, OPERAND_DURATION) ||
        event_code_find(name, &(struct event_code){0}))
        return true;
    FOR_EACH (event, &dictionary->event_names)
        if (strcasecmp(*event, name) == 0)
            return true;
    SCOPED(group_request) requests = {0};
    return !dictionary->is_of_other_machine && succeeded(group_request_parse(&requests, name));
}

static bool is_known_everywhere(const struct metric_definition *definition)
{
    for (const struct metric_definition *builtin = builtin_metrics; builtin->name; builtin++)
        if (builtin == definition)
            return true;
    return false;
}

void dictionary_mark_used(struct dictionary *dictionary, const struct metric_definition *definition)
{
    if (!is_known_everywhere(definition) && !dictionary_is_of_user(dictionary, definition) &&
        !holds(&dictionary->used, definition))
        vector_push(&dictionary->used, definition);
}
