#include "events/metrics/compile.h"

#include "events/metrics/builtin.h"
#include "events/metrics/formula_parser.h"
#include "events/names.h"

struct resolver {
    struct dictionary *dictionary;
    /* For a user's formula: the kind of core that it is being made for, and those that it could be. */
    const char *core_kind;
    VECTOR(const char *) kinds;
};

static void resolver_deinit(struct resolver *resolver)
{
    vector_deinit(&resolver->kinds);
}

static const struct metric_definition *choose_for_kind(struct resolver *resolver,
                                                       const struct definition_list *found)
{
    if (!resolver->core_kind) {
        FOR_EACH (definition, found)
            if ((*definition)->core_kind)
                vector_push(&resolver->kinds, (*definition)->core_kind);
        resolver->core_kind = resolver->kinds.count ? resolver->kinds.items[0] : NULL;
    }
    if (!resolver->core_kind)
        return found->items[0];
    FOR_EACH (definition, found)
        if (!(*definition)->core_kind || text_equal((*definition)->core_kind, resolver->core_kind))
            return *definition;
    return NULL;
}

static struct error *find_for_user(struct resolver *resolver, const char *name,
                                   const struct metric_definition **metric)
{
    if (dictionary_is_event(resolver->dictionary, name))
        return NULL;
    SCOPED(definition_list) found = {0};
    dictionary_find(resolver->dictionary, name, &found);
    if (!found.count)
        return NULL;
    *metric = choose_for_kind(resolver, &found);
    if (!*metric)
        return error_new(ERROR_BAD_FORMULA, "%s is not defined for %s", name, resolver->core_kind);
    if (!dictionary_is_of_user(resolver->dictionary, *metric) && strstr((*metric)->formula, OPERAND_OWN_TIME))
        return error_hint(error_new(ERROR_BAD_FORMULA, "%s cannot be part of another formula", name),
                          "It divides by its event's own running time. Divide by task-clock instead.");
    return NULL;
}

static struct error *find_metric(void *context, const struct metric_definition *within, const char *name,
                                 const struct metric_definition **found)
{
    struct resolver *resolver = context;
    if (dictionary_is_of_user(resolver->dictionary, within))
        TRY(find_for_user(resolver, name, found));
    else
        *found = dictionary_find_part(resolver->dictionary, within, name);
    if (*found)
        dictionary_mark_used(resolver->dictionary, *found);
    return NULL;
}

static struct error *find_constant(void *context, const char *name, double *value)
{
    const struct resolver *resolver = context;
    return dictionary_constant(resolver->dictionary, name, value);
}

static bool names_modifiers(const struct formula *formula)
{
    FOR_EACH (operand, &formula->operands)
        if (strpbrk(event_name_modifiers(*operand), "ukhGHI"))
            return true;
    return false;
}

/* A metric is worth having without its threshold, so one that cannot be read is left empty. */
static void parse_threshold(struct metric *metric, struct resolver *resolver)
{
    if (!metric->definition || !metric->definition->threshold)
        return;
    struct metric_definition threshold = {
        .name = metric->name, .formula = metric->definition->threshold, .origin = metric->definition->origin};
    succeeded(formula_parse(&metric->threshold, &threshold,
                            &(struct formula_scope){.find_constant = find_constant, .context = resolver}));
}

/* A vendor's label is only a unit, so the name follows it, as in perf. */
static char *label_of(const struct metric *metric)
{
    const char *words = metric->definition ? metric->definition->label : NULL;
    if (!words || !*words || text_equal(words, "%"))
        return text_copy(metric->name);
    return metric_is_of_vendor(metric) ? text_format("%s  %s", words, metric->name) : text_copy(words);
}

static struct error *add_metric(struct compiled_metrics *compiled, struct resolver *resolver,
                                const struct metric_definition *definition, const char *name)
{
    SCOPED(metric) metric = {.name = text_copy(name)};
    TRY(formula_parse(&metric.formula, definition,
                      &(struct formula_scope){find_metric, find_constant, resolver}));
    if (dictionary_is_of_user(resolver->dictionary, definition)) {
        if (!metric.formula.operands.count)
            return error_new(ERROR_BAD_FORMULA, "its formula names no event");
        metric.text = text_format("%s=%s", name, definition->formula);
        metric.core_kind = resolver->core_kind;
    } else {
        metric.text = text_copy(name);
        metric.definition = definition;
        metric.core_kind = definition->core_kind;
        metric.follows_modifiers = !names_modifiers(&metric.formula);
        parse_threshold(&metric, resolver);
        dictionary_mark_used(resolver->dictionary, definition);
    }
    metric.label = label_of(&metric);
    vector_push(compiled, TAKE(metric));
    return NULL;
}

struct error *metric_compile(struct compiled_metrics *compiled, struct dictionary *dictionary,
                             const struct metric_definition *definition, const char *name)
{
    SCOPED(resolver) resolver = {.dictionary = dictionary};
    size_t before = compiled->count;
    AUTO(error) error = add_metric(compiled, &resolver, definition, name);
    for (size_t i = 1; i < resolver.kinds.count; i++) {
        resolver.core_kind = resolver.kinds.items[i];
        succeeded(add_metric(compiled, &resolver, definition, name));
    }
    if (compiled->count > before)
        return NULL;
    if (definition->origin)
        return error_wrap(TAKE(error), "the metric %s of %s", name, definition->origin);
    return error_wrap(TAKE(error), "the metric %s", name);
}

void metric_deinit(struct metric *metric)
{
    free(metric->name);
    free(metric->label);
    free(metric->text);
    free(metric->deeper);
    formula_deinit(&metric->formula);
    formula_deinit(&metric->threshold);
}

void compiled_metrics_deinit(struct compiled_metrics *compiled)
{
    FOR_EACH (metric, compiled)
        metric_deinit(metric);
    vector_deinit(compiled);
}
