#include "events/metrics/metrics.h"

#include "events/metrics/builtin.h"
#include "events/metrics/compile.h"
#include "events/metrics/formula_parser.h"
#include "events/metrics/topdown/choice.h"
#include "events/metrics/topdown/definitions.h"
#include "events/tables/vendor.h"

#include <strings.h>

const struct metric *metric_list_find(const struct metric_list *metrics, const char *name)
{
    FOR_EACH (metric, metrics)
        if (strcasecmp(metric->name, name) == 0)
            return metric;
    return NULL;
}

static struct error *add_request(struct metric_list *metrics, const char *name)
{
    if (metrics->pending.count >= METRIC_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "that is past the limit of %d metrics", METRIC_LIMIT);
    vector_push(&metrics->pending, (struct metric_request){.name = text_copy(name)});
    return NULL;
}

static struct error *ask_defined(struct metric_list *metrics, const char *name, const char *text)
{
    if (!*name)
        return error_new(ERROR_BAD_FORMULA, "a metric needs a name before its =");
    if (dictionary_find_of_user(&metrics->dictionary, name))
        return error_new(ERROR_BAD_FORMULA, "the metric %s is given twice", name);
    SCOPED(formula) formula = {0};
    TRY(formula_parse(&formula, &(struct metric_definition){.name = name, .formula = text},
                      &(struct formula_scope){0}));
    TRY(add_request(metrics, name));
    dictionary_define(&metrics->dictionary, name, text);
    return NULL;
}

struct error *metric_list_ask(struct metric_list *metrics, const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    char *formula = copy;
    char *name = strsep(&formula, "=");
    if (formula)
        return ask_defined(metrics, text_trim(name), formula);
    SCOPED(text_list) names = {0};
    text_list_split(&names, text, ",");
    FOR_EACH (each, &names)
        TRY(add_request(metrics, *each));
    return names.count ? NULL : error_new(ERROR_BAD_VALUE, "the list of metrics is empty");
}

void metric_list_ask_recorded(struct metric_list *metrics, const struct recorded_metric *recorded)
{
    size_t first = metrics->pending.count;
    succeeded(metric_list_ask(metrics, recorded->text));
    for (size_t i = first; i < metrics->pending.count; i++) {
        metrics->pending.items[i].is_recorded = true;
        metrics->pending.items[i].fits_no_group = recorded->fits_no_group;
        metrics->pending.items[i].is_of_tree = recorded->is_of_tree;
    }
}

static void remove_named(struct metric_list *metrics, const char *name)
{
    for (size_t i = metrics->count; i--;) {
        if (strcasecmp(metrics->items[i].name, name) == 0) {
            metric_deinit(&metrics->items[i]);
            vector_splice(metrics, i, 1, 0);
        }
    }
}

enum standing { AS_NAMED, AS_OPTIONAL, AS_NOT_REQUESTED };

static struct error *add_definition(struct metric_list *metrics, const struct metric_definition *definition,
                                    const char *name, enum standing standing)
{
    if (metrics->count >= METRIC_LIMIT && standing != AS_NOT_REQUESTED)
        return error_new(ERROR_PAST_LIMIT, "that is past the limit of %d metrics", METRIC_LIMIT);
    SCOPED(compiled_metrics) compiled = {0};
    TRY(metric_compile(&compiled, &metrics->dictionary, definition, name));
    FOR_EACH (metric, &compiled) {
        metric->is_requested = standing != AS_NOT_REQUESTED;
        metric->is_optional = standing == AS_OPTIONAL;
        vector_push(metrics, TAKE(*metric));
    }
    return NULL;
}

static bool has_definition(const struct metric_list *metrics, const struct metric_definition *definition)
{
    FOR_EACH (metric, metrics)
        if (metric->definition == definition)
            return true;
    return false;
}

/* Under perf's name for it, unless the user has taken that. */
static struct error *add_optional(struct metric_list *metrics, const struct metric_definition *definition)
{
    const char *name = definition->other_name ? definition->other_name : definition->name;
    if (has_definition(metrics, definition) || dictionary_find_of_user(&metrics->dictionary, name))
        return NULL;
    return add_definition(metrics, definition, name, AS_OPTIONAL);
}

/* 0 if there is no method. */
static u32 topdown_depth(struct metric_list *metrics, enum topdown_source where)
{
    for (u32 depth = 1; depth <= TOPDOWN_LEVEL_LIMIT; depth++) {
        SCOPED(definition_list) found = {0};
        dictionary_find_topdown(&metrics->dictionary, where, depth, depth, &found);
        if (!found.count)
            return depth - 1;
    }
    return TOPDOWN_LEVEL_LIMIT;
}

static struct error *refuse_topdown_part(struct metric_list *metrics, const char *name)
{
    if (!topdown_depth(metrics, TOPDOWN_BUILT_IN))
        return error_wrap(topdown_refuse_machine(), "%s", name);
    return error_hint(error_new(ERROR_NO_TOPDOWN, "the top-down method of this CPU has no %s", name),
                      "--td-level 0 shows all of its shares.");
}

static struct error *refuse_unknown(struct metric_list *metrics, const char *name)
{
    if (!metrics->dictionary.is_of_other_machine && topdown_names_part(name))
        return refuse_topdown_part(metrics, name);
    SCOPED(text_list) known = {0};
    dictionary_list_names(&metrics->dictionary, &known);
    struct error *error = error_new(ERROR_UNKNOWN_METRIC, "there is no metric '%s'", name);
    error = error_hint(error_suggest(error, name, &known),
                       "'cohort list metric' lists the metrics. Define your own as 'NAME=FORMULA'.");
    if (metrics->dictionary.is_of_other_machine)
        return error_hint(
            error, "A recording from another machine has only the vendor's metrics that it was made with.");
    return error_about(error, name);
}

static struct error *add_group(struct metric_list *metrics, const char *name, struct notes *notes)
{
    SCOPED(definition_list) members = {0};
    dictionary_find_group(&metrics->dictionary, name, &members);
    if (!members.count)
        return refuse_unknown(metrics, name);
    FOR_EACH (member, &members) {
        AUTO(error) error = add_optional(metrics, *member);
        if (error)
            notes_add(notes, NOTE_NO_METRIC, "%s lacks %s.", name, error->message);
    }
    return NULL;
}

/* A vendor's metric goes by the name that was typed. So does a top-down one, which vendors spell too. */
static struct error *add_named(struct metric_list *metrics, const char *name, struct notes *notes)
{
    const struct metric *earlier = metric_list_find(metrics, name);
    /* The user's own definition wins over another of that name, whichever came first. */
    if (earlier && earlier->definition && dictionary_find_of_user(&metrics->dictionary, name))
        remove_named(metrics, name);
    else if (earlier)
        return NULL;
    SCOPED(definition_list) found = {0};
    dictionary_find(&metrics->dictionary, name, &found);
    FOR_EACH (each, &found) {
        bool keeps_spelling = definition_is_of_vendor(*each) || (*each)->groups;
        TRY(add_definition(metrics, *each, keeps_spelling ? name : (*each)->name, AS_NAMED));
    }
    return found.count ? NULL : add_group(metrics, name, notes);
}

/* The reader may have asked for it under its other name. */
static void mark_as_fitting_no_group(struct metric_list *metrics, const char *name)
{
    FOR_EACH (metric, metrics)
        if (metric->definition ? definition_is_called(metric->definition, name)
                               : text_equal(metric->name, name))
            metric->fits_no_group = true;
}

static void forget_pending(struct metric_list *metrics)
{
    FOR_EACH (request, &metrics->pending)
        free(request->name);
    vector_deinit(&metrics->pending);
}

static struct error *resolve_pending(struct metric_list *metrics, struct notes *notes)
{
    FOR_EACH (request, &metrics->pending) {
        AUTO(error) error = request->is_of_tree ? NULL : add_named(metrics, request->name, notes);
        if (error && !request->is_recorded)
            return TAKE(error);
        if (error)
            notes_add(notes, NOTE_NO_METRIC, "The recording's metric %s is left out: %s.", request->name,
                      error->message);
        if (request->fits_no_group)
            mark_as_fitting_no_group(metrics, request->name);
    }
    return NULL;
}

static char *deeper_options(struct metric_list *metrics, const struct metric *metric)
{
    if (!metric_is_of_vendor(metric))
        return text_copy(metric->definition->deeper);
    AUTO_FREE char *group = text_format("%s_group", metric->name);
    SCOPED(definition_list) parts = {0};
    dictionary_find_group(&metrics->dictionary, group, &parts);
    return parts.count ? text_format("-M %s", group) : NULL;
}

static struct error *add_to_tree(struct metric_list *metrics, const struct metric_definition *definition,
                                 u32 level)
{
    if (metrics->topdown.standing >= TOPDOWN_ASKED)
        TRY(add_optional(metrics, definition));
    else if (!has_definition(metrics, definition) &&
             !dictionary_find_of_user(&metrics->dictionary, definition->name))
        TRY(add_definition(metrics, definition, definition->name, AS_NOT_REQUESTED));
    FOR_EACH (metric, metrics) {
        if (metric->definition == definition && !metric->topdown_level) {
            metric->topdown_level = level;
            metric->deeper = deeper_options(metrics, metric);
        }
    }
    return NULL;
}

static void add_tree(struct metric_list *metrics, enum topdown_source where, u32 depth, struct notes *notes)
{
    u32 last_level = metrics->topdown.level ? metrics->topdown.level : depth;
    for (u32 level = 1; level <= last_level; level++) {
        SCOPED(definition_list) found = {0};
        dictionary_find_topdown(&metrics->dictionary, where, depth, level, &found);
        /* Before one formula names another, so that a recording keeps them in this order. */
        FOR_EACH (definition, &found)
            dictionary_mark_used(&metrics->dictionary, *definition);
        FOR_EACH (definition, &found) {
            AUTO(error) error = add_to_tree(metrics, *definition, level);
            if (error)
                notes_add(notes, NOTE_NO_METRIC, "The top-down tree lacks %s.", error->message);
        }
    }
}

static bool user_names_a_metric(const struct metric_list *metrics)
{
    FOR_EACH (request, &metrics->pending)
        if (!request->is_recorded)
            return true;
    return false;
}

/* The level stays 0 if the user has chosen neither levels nor metrics, which leaves the choice to the view.
 */
static struct error *add_recorded_tree(struct metric_list *metrics, struct notes *notes)
{
    struct topdown_request *request = &metrics->topdown;
    if (!request->recorded_level)
        return error_hint(error_new(ERROR_NO_TOPDOWN, "the recording was not made with --topdown"),
                          "Give that option when measuring.");
    if (request->level == TOPDOWN_DEEPEST_BUILT_IN || (!request->level && user_names_a_metric(metrics)))
        request->level = request->recorded_level;
    if (request->level > request->recorded_level)
        return error_hint(error_new(ERROR_NO_TOPDOWN, "the recording has top-down only to level %u",
                                    request->recorded_level),
                          "Give --td-level %u when measuring.", request->level);
    add_tree(metrics, TOPDOWN_OF_RECORDING, request->recorded_level, notes);
    return NULL;
}

static struct error *refuse_level(struct metric_list *metrics)
{
    u32 depth = topdown_depth(metrics, TOPDOWN_OF_ANY_METHOD);
    if (!depth)
        return topdown_refuse_machine();
    struct error *error = error_new(ERROR_NO_TOPDOWN, "top-down has no level %u here: it ends at level %u",
                                    metrics->topdown.level, depth);
    if (vendor_metrics()->count)
        return error;
    return error_hint(error, "Deeper levels need the vendor's tables; 'cohort tables' says how to get them.");
}

static struct error *add_tree_of_machine(struct metric_list *metrics, struct notes *notes)
{
    struct topdown_request *request = &metrics->topdown;
    if (request->level == TOPDOWN_DEEPEST_BUILT_IN)
        request->level = topdown_depth(metrics, TOPDOWN_BUILT_IN);
    request->level = MAX(request->level, 1);
    bool is_asked = request->standing >= TOPDOWN_ASKED;
    enum topdown_source where = is_asked ? TOPDOWN_OF_ANY_METHOD : TOPDOWN_BUILT_IN;
    SCOPED(definition_list) deepest = {0};
    dictionary_find_topdown(&metrics->dictionary, where, request->level, request->level, &deepest);
    if (!deepest.count && is_asked)
        return refuse_level(metrics);
    if (!deepest.count)
        request->standing = TOPDOWN_UNWANTED;
    add_tree(metrics, where, request->level, notes);
    return NULL;
}

static struct error *resolve_topdown(struct metric_list *metrics, struct notes *notes)
{
    struct topdown_request *request = &metrics->topdown;
    if (request->standing == TOPDOWN_UNWANTED || request->is_resolved)
        return NULL;
    request->is_resolved = true;
    return request->is_of_reader ? add_recorded_tree(metrics, notes) : add_tree_of_machine(metrics, notes);
}

/* A tree that was asked for comes first, so that its slots or cycles lead the first group. */
static struct error *resolve_all(struct metric_list *metrics, struct notes *notes)
{
    if (metrics->topdown.standing >= TOPDOWN_ASKED)
        TRY(resolve_topdown(metrics, notes));
    TRY(resolve_pending(metrics, notes));
    return resolve_topdown(metrics, notes);
}

struct error *metric_list_resolve(struct metric_list *metrics, struct notes *notes)
{
    struct error *error = resolve_all(metrics, notes);
    forget_pending(metrics);
    return error;
}

struct error *metric_list_add(struct metric_list *metrics, const char *text)
{
    TRY(metric_list_ask(metrics, text));
    return metric_list_resolve(metrics, NULL);
}

/* The list grows meanwhile, since what is added has a threshold too. */
void metric_list_add_for_thresholds(struct metric_list *metrics)
{
    for (size_t i = 0; i < metrics->count && metrics->items[i].is_requested; i++) {
        for (size_t operand = 0; operand < metrics->items[i].threshold.operands.count; operand++) {
            const struct metric *metric = &metrics->items[i];
            const char *name = metric->threshold.operands.items[operand];
            if (definition_is_called(metric->definition, name))
                continue;
            const struct metric_definition *part =
                dictionary_find_part(&metrics->dictionary, metric->definition, name);
            if (part)
                succeeded(add_optional(metrics, part));
        }
    }
}

void metric_list_add_builtins(struct metric_list *metrics)
{
    for (const struct metric_definition *builtin = builtin_metrics; builtin->name; builtin++)
        if (!metric_list_find(metrics, builtin->name))
            succeeded(add_definition(metrics, builtin, builtin->name, AS_NOT_REQUESTED));
}

void metric_list_deinit(struct metric_list *metrics)
{
    FOR_EACH (metric, metrics)
        metric_deinit(metric);
    vector_deinit(metrics);
    forget_pending(metrics);
    dictionary_deinit(&metrics->dictionary);
}
