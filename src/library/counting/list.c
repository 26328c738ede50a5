#include "library/counting/list.h"

#include "events/metrics/builtin.h"
#include "events/metrics/topdown/definitions.h"
#include "events/syntax/parser.h"
#include "host/pmus.h"

#include <strings.h>

/* NAME=FORMULA. In an event, an equals sign comes only after a slash. */
static bool is_definition(const char *item)
{
    return item[strcspn(item, "=/,{")] == '=';
}

/* A slash may also divide, or give a breakpoint's length. */
static bool opens_terms(const char *item, const char *slash, const struct pmu_list *pmus)
{
    const char *start = slash;
    while (start > item && !strchr(WHITE_SPACE ",{(=+*/", start[-1]))
        start--;
    AUTO_FREE char *word = memory_copy(start, (size_t)(slash - start));
    if (!strchr(slash + 1, '/') || text_after(word, "mem:"))
        return false;
    if (!is_definition(item))
        return true;
    FOR_EACH (pmu, pmus)
        if (strcasecmp(pmu->name, word) == 0 || pmu_is_instance_of(pmu, word))
            return true;
    return false;
}

/* The first comma that is not within braces, parentheses or a PMU's terms; or else the end of the text. */
static const char *end_of_item(const char *item, const struct pmu_list *pmus)
{
    size_t depth = 0;
    const char *next = item;
    for (; *next && (*next != ',' || depth); next++) {
        if (*next == '\\' && next[1])
            next++;
        else if (*next == '{' || *next == '(')
            depth++;
        else if ((*next == '}' || *next == ')') && depth)
            depth--;
        else if (*next == '/' && opens_terms(item, next, pmus))
            next = strchr(next + 1, '/');
    }
    return next;
}

/* These are known without the vendor's tables, which take a while to load. */
static bool is_plainly_metric(const struct metric_list *metrics, const char *name)
{
    for (const struct metric_definition *builtin = builtin_metrics; builtin->name; builtin++)
        if (strcasecmp(builtin->name, name) == 0)
            return true;
    return dictionary_find_of_user(&metrics->dictionary, name);
}

static bool is_known_metric(struct metric_list *metrics, const char *name)
{
    SCOPED(definition_list) found = {0};
    dictionary_find(&metrics->dictionary, name, &found);
    if (!found.count)
        dictionary_find_group(&metrics->dictionary, name, &found);
    return found.count;
}

static void add_absent_topdown(const char *name, struct absent_metrics *absent, struct notes *notes)
{
    SCOPED(metric_list) alone = {0};
    AUTO(error) error = metric_list_add(&alone, name);
    if (!error)
        return;
    notes_add(notes, NOTE_NO_METRIC, "A metric is left out. %s.", error->message);
    vector_push(absent, (struct absent_metric){text_copy(name), text_copy(error->message)});
}

static struct error *suggest_metrics(struct error *error, struct metric_list *metrics, const char *name)
{
    SCOPED(text_list) known = {0};
    dictionary_list_names(&metrics->dictionary, &known);
    return error_suggest(error, name, &known);
}

static struct error *add_item(struct event_settings *settings, const char *item,
                              struct absent_metrics *absent, struct notes *notes)
{
    struct metric_list *metrics = &settings->metrics;
    if (is_definition(item) || is_plainly_metric(metrics, item))
        return metric_list_ask(metrics, item);
    AUTO(error) error = request_list_parse(&settings->requests, item);
    if (!error)
        return NULL;
    if (is_known_metric(metrics, item))
        return metric_list_ask(metrics, item);
    if (topdown_names_part(item)) {
        add_absent_topdown(item, absent, notes);
        return NULL;
    }
    return error->code == ERROR_UNKNOWN_EVENT ? suggest_metrics(TAKE(error), metrics, item) : TAKE(error);
}

struct error *event_settings_add_list(struct event_settings *settings, const char *list,
                                      struct absent_metrics *absent, struct notes *notes)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    for (const char *next = list; *next;) {
        const char *end = end_of_item(next, &pmus);
        AUTO_FREE char *item = memory_copy(next, (size_t)(end - next));
        const char *trimmed = text_trim(item);
        if (*trimmed)
            TRY(add_item(settings, trimmed, absent, notes));
        next = *end ? end + 1 : end;
    }
    return NULL;
}

void absent_metrics_deinit(struct absent_metrics *absent)
{
    FOR_EACH (metric, absent) {
        free(metric->name);
        free(metric->reason);
    }
    vector_deinit(absent);
}
