#include "events/metrics/metrics.h"

#include "events/metrics/builtin.h"
#include "events/metrics/compile.h"
#include "events/metrics/formula_parser.h"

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

void metric_list_ask_recorded(struct metric_list *metrics, const char *text, bool fits_no_group)
{
    size_t first = metrics->pending.count;
    succeeded(metric_list_ask(metrics, text));
    for (size_t i = first; i < metrics->pending.count; i++) {
        metrics->pending.items[i].is_recorded = true;
        metrics->pending.items[i].fits_no_group = fits_no_group;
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

static struct error *refuse_unknown(const struct metric_list *metrics, const char *name)
{
    SCOPED(text_list) known = {0};
    dictionary_list_names(&metrics->dictionary, &known);
    struct error *error = error_new(ERROR_UNKNOWN_METRIC, "there is no metric '%s'", name);
    error = error_hint(error_suggest(error, name, &known),
                       "'cohort list metric' shows those that there are. Define your own as 'NAME=FORMULA'.");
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

/* A vendor's metric goes by the name that was typed. */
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
    FOR_EACH (each, &found)
        TRY(add_definition(metrics, *each, definition_is_of_vendor(*each) ? name : (*each)->name, AS_NAMED));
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
        AUTO(error) error = add_named(metrics, request->name, notes);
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

struct error *metric_list_resolve(struct metric_list *metrics, struct notes *notes)
{
    struct error *error = resolve_pending(metrics, notes);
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
    for (size_t i = 0; i < metrics->count; i++) {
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
