#include "events/metrics/operands.h"

#include "events/metrics/builtin.h"
#include "events/metrics/formula_parser.h"
#include "events/names.h"

#include <strings.h>

static bool is_builtin(const struct metric *metric)
{
    return metric->definition && !metric_is_of_vendor(metric);
}

bool metric_operand_is_time(const struct metric *metric, size_t operand)
{
    const char *name = metric->formula.operands.items[operand];
    return text_equal(name, OPERAND_DURATION) || (is_builtin(metric) && text_equal(name, OPERAND_OWN_TIME));
}

/* Whether the terms that follow an event's name say only how to sample it, unlike a mask or a threshold. */
static bool only_sets_rate(const char *terms)
{
    SCOPED(text_list) each = {0};
    text_list_split(&each, terms ? terms : "", ",/");
    FOR_EACH (term, &each)
        if (!text_after(*term, "period=") && !text_after(*term, "freq="))
            return false;
    return true;
}

/* What an event counts, whatever it is called: its attr says, or else a name like cpu/instructions/ does.
 * False if no general name stands for that. */
static bool find_code_of(const struct event *event, struct event_code *code)
{
    AUTO_FREE char *base = event_base_name(event);
    char *rest = base;
    if (!event->core_kind)
        strsep(&rest, "/");
    const char *inside = strsep(&rest, "/,");
    if (inside && event_code_find(inside, code) && code->type != PERF_TYPE_RAW)
        return only_sets_rate(rest);
    *code = (struct event_code){event->attr.type, event->attr.config};
    if (code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE)
        code->config &= PERF_HW_EVENT_MASK;
    return !event->attr.config1 && !event->attr.config2 && !event->config3;
}

bool event_counts_generic(const struct event *event, enum perf_hw_id counted)
{
    struct event_code code;
    return find_code_of(event, &code) && code.type == PERF_TYPE_HARDWARE && code.config == counted;
}

static bool is_clock(struct event_code code)
{
    return event_is_clock(&(struct perf_event_attr){.type = code.type, .config = code.config});
}

/* As cpu/slots/ is slots. */
static bool is_spelt_with_pmu(const char *name, const char *plain)
{
    const char *inside = text_after(name, "cpu/");
    size_t length = strlen(plain);
    return inside && strncasecmp(inside, plain, length) == 0 && text_equal(inside + length, "/");
}

static enum match match_thing(const struct metric *metric, const char *wanted_base, const struct event *event)
{
    AUTO_FREE char *base = event_base_name(event);
    struct event_code wanted;
    struct event_code counted;
    if (strcasecmp(base, wanted_base) == 0 || is_spelt_with_pmu(base, wanted_base))
        return MATCH_EXACT;
    if (!event_code_find(wanted_base, &wanted) || !find_code_of(event, &counted))
        return MATCH_NONE;
    if (wanted.type == counted.type && wanted.config == counted.config)
        return MATCH_EXACT;
    return is_builtin(metric) && is_clock(wanted) && is_clock(counted) ? MATCH_LOOSE : MATCH_NONE;
}

/* The best match that the modifiers h, G, H and I allow. perf leaves guests out unasked, so only an event's
 * name shows that it was given :H. */
static enum match match_context(const char *wanted, const struct event *event)
{
    const char *written = event_name_modifiers(event->name);
    const struct {
        char letter;
        bool holds;
        bool was_given;
    } modifiers[] = {
        {'h', !event->attr.exclude_hv, strchr(written, 'h') != NULL},
        {'G', !event->attr.exclude_guest && (event->attr.exclude_host || strchr(wanted, 'H')),
         event->attr.exclude_host},
        {'H', !event->attr.exclude_host && (event->attr.exclude_guest || strchr(wanted, 'G')),
         strchr(written, 'H') != NULL},
        {'I', event->attr.exclude_idle, event->attr.exclude_idle},
    };
    enum match best = MATCH_EXACT;
    for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
        bool is_wanted = strchr(wanted, modifiers[i].letter);
        if (is_wanted && !modifiers[i].holds)
            return MATCH_NONE;
        if (!is_wanted && modifiers[i].was_given)
            best = MATCH_LOOSE;
    }
    return best;
}

char *operand_event_name(const char *operand)
{
    const char *term = strstr(operand, "/name=");
    if (!term)
        term = strstr(operand, ",name=");
    if (!term)
        return text_copy(operand);
    const char *name = term + strlen("/name=");
    if (*name == '\'')
        return memory_copy(name + 1, strcspn(name + 1, "'"));
    return memory_copy(name, strcspn(name, ",/"));
}

enum match metric_operand_match(const struct metric *metric, size_t operand, const struct event *event)
{
    const char *name = metric->formula.operands.items[operand];
    AUTO_FREE char *event_name = operand_event_name(name);
    bool is_named = text_equal(event_name, event->name);
    AUTO_FREE char *base =
        event_base_name(&(struct event){.name = event_name, .core_kind = event->core_kind});
    enum match match = is_named ? MATCH_EXACT : match_thing(metric, base, event);

    const char *modifiers = event_name_modifiers(name);
    bool is_plain = !strpbrk(modifiers, "ukh");
    bool wants_user = is_plain || strchr(modifiers, 'u');
    bool wants_kernel = is_plain || strchr(modifiers, 'k');
    enum match allowed = match_context(modifiers, event);
    if (wants_user == event->attr.exclude_user || wants_kernel == event->attr.exclude_kernel)
        allowed = MIN(allowed, is_plain ? MATCH_LOOSE : MATCH_NONE);
    return is_named ? MAX(allowed, MATCH_NAMED) : MIN(match, allowed);
}
