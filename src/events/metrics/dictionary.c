#include "events/metrics/dictionary.h"

#include "events/metrics/builtin.h"
#include "events/metrics/constants.h"
#include "events/metrics/formula_parser.h"
#include "events/metrics/topdown/definitions.h"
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
    vector_deinit(&dictionary->topdown);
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
enum source { RECORDED_OWN, BUILT_IN, RECORDED_OF_VENDOR, TOPDOWN, TABLES, SOURCE_COUNT };

/* Sets of those. */
enum {
    OF_COHORT = 1 << RECORDED_OWN | 1 << BUILT_IN | 1 << TOPDOWN,
    OF_VENDORS = 1 << RECORDED_OF_VENDOR | 1 << TABLES,
};

static void add_all(struct definition_list *list, const struct metric_definitions *definitions)
{
    FOR_EACH (definition, definitions)
        vector_push(list, definition);
}

const struct metric_definitions *dictionary_topdown(struct dictionary *dictionary)
{
    if (!dictionary->has_topdown)
        topdown_define(&dictionary->topdown, &dictionary->storage, dictionary->is_for_sampling);
    dictionary->has_topdown = true;
    return &dictionary->topdown;
}

static void list_source(struct dictionary *dictionary, enum source source, struct definition_list *list)
{
    if (source == BUILT_IN) {
        for (const struct metric_definition *builtin = builtin_metrics; builtin->name; builtin++)
            vector_push(list, builtin);
    } else if (source == TOPDOWN) {
        if (!dictionary->is_of_other_machine)
            add_all(list, dictionary_topdown(dictionary));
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
static void search(struct dictionary *dictionary, u64 sources, definition_test *is_wanted, const char *name,
                   struct definition_list *found)
{
    size_t before = found->count;
    for (enum source source = 0; source < SOURCE_COUNT && found->count == before; source++) {
        SCOPED(definition_list) all = {0};
        if (sources & BIT(source))
            list_source(dictionary, source, &all);
        FOR_EACH (definition, &all)
            if (is_wanted(*definition, name))
                vector_push(found, *definition);
    }
}

void dictionary_find(struct dictionary *dictionary, const char *name, struct definition_list *found)
{
    const struct metric_definition *of_user = dictionary_find_of_user(dictionary, name);
    if (of_user)
        vector_push(found, of_user);
    else
        search(dictionary, OF_COHORT | OF_VENDORS, definition_is_called, name, found);
}

static bool is_known_everywhere(const struct metric_definition *definition)
{
    for (const struct metric_definition *builtin = builtin_metrics; builtin->name; builtin++)
        if (builtin == definition)
            return true;
    return false;
}

const struct metric_definition *dictionary_find_part(struct dictionary *dictionary,
                                                     const struct metric_definition *within, const char *name)
{
    SCOPED(definition_list) found = {0};
    if (definition_is_of_vendor(within))
        search(dictionary, OF_VENDORS, definition_is_called, name, &found);
    else if (!is_known_everywhere(within))
        search(dictionary, OF_COHORT, definition_is_called, name, &found);
    FOR_EACH (definition, &found) {
        const char *kind = (*definition)->core_kind;
        /* A table may give a metric the name of the one event that it shows. */
        if (*definition != within && (!kind || is_same_kind(kind, within->core_kind)))
            return *definition;
    }
    return holds(&found, within) && !dictionary_is_event(dictionary, name) ? within : NULL;
}

/* A vendor's group is the fuller, so cohort's own of that name serves only where there is no table; or for
 * sampling, which a vendor's top-down events may not allow. */
void dictionary_find_group(struct dictionary *dictionary, const char *name, struct definition_list *found)
{
    if (!dictionary->is_for_sampling)
        search(dictionary, OF_VENDORS, definition_is_in_group, name, found);
    if (!found->count)
        search(dictionary, OF_COHORT | OF_VENDORS, definition_is_in_group, name, found);
}

/* A table may also put counts and ratios into these groups. */
static void add_topdown_level(struct dictionary *dictionary, enum source source, u32 level,
                              struct definition_list *found)
{
    AUTO_FREE char *group = text_format("TopdownL%u", level);
    SCOPED(definition_list) members = {0};
    search(dictionary, BIT(source), definition_is_in_group, group, &members);
    FOR_EACH (member, &members)
        if ((*member)->is_share && (level == 1 || (*member)->parent))
            vector_push(found, *member);
}

void dictionary_find_topdown(struct dictionary *dictionary, enum topdown_source where, u32 depth, u32 level,
                             struct definition_list *found)
{
    static const u64 sources[] = {
        [TOPDOWN_OF_RECORDING] = BIT(RECORDED_OWN) | BIT(RECORDED_OF_VENDOR),
        [TOPDOWN_BUILT_IN] = BIT(TOPDOWN),
        [TOPDOWN_OF_ANY_METHOD] = BIT(TOPDOWN) | BIT(TABLES),
    };
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        SCOPED(definition_list) deepest = {0};
        if (sources[where] & BIT(source))
            add_topdown_level(dictionary, source, depth, &deepest);
        if (deepest.count) {
            add_topdown_level(dictionary, source, level, found);
            return;
        }
    }
}

void dictionary_list_names(struct dictionary *dictionary, struct text_list *names)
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

void dictionary_mark_used(struct dictionary *dictionary, const struct metric_definition *definition)
{
    if (!is_known_everywhere(definition) && !dictionary_is_of_user(dictionary, definition) &&
        !holds(&dictionary->used, definition))
        vector_push(&dictionary->used, definition);
}
