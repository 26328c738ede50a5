#include "events/metrics/metrics.h"

#include "events/names.h"

#include <strings.h>

#define SHARE .is_share = true, .decimals = 2

const struct builtin_metric builtin_metrics[] = {
    {"ipc", "instructions / cycles", "insn per cycle", "Instructions for each cycle", .is_better_high = true,
     .decimals = 2},
    {"ghz", "cycles / " OPERAND_OWN_TIME, "GHz", "Cycles for each nanosecond on a CPU", .decimals = 3},
    {"cpi", "cycles / instructions", "cycles per insn", "Cycles for each instruction", .decimals = 2},
    {"branch-miss-rate", "branch-misses / branches", "of all branches", "Share of branches mispredicted",
     SHARE},
    {"cache-miss-rate", "cache-misses / cache-references", "of all cache refs",
     "Share of cache accesses that missed", SHARE},
    {"l1d-miss-rate", "L1-dcache-load-misses / L1-dcache-loads", "of all L1-dcache accesses",
     "Share of loads that missed the L1 data cache", SHARE},
    {"l1i-miss-rate", "L1-icache-load-misses / L1-icache-loads", "of all L1-icache accesses",
     "Share of fetches that missed the L1 instruction cache", SHARE},
    {"llc-miss-rate", "LLC-load-misses / LLC-loads", "of all LL-cache accesses",
     "Share of loads from the last level of cache that missed", SHARE},
    {"dtlb-miss-rate", "dTLB-load-misses / dTLB-loads", "of all dTLB cache accesses",
     "Share of loads that missed the data TLB", SHARE},
    {"itlb-miss-rate", "iTLB-load-misses / iTLB-loads", "of all iTLB cache accesses",
     "Share of fetches that missed the instruction TLB", SHARE},
    {"frontend-stall-share", "stalled-cycles-frontend / cycles", "frontend cycles idle",
     "Share of cycles stalled on fetching and decoding", SHARE},
    {"backend-stall-share", "stalled-cycles-backend / cycles", "backend cycles idle",
     "Share of cycles stalled on execution and memory", SHARE},
    {"cpus-used", "task-clock / " OPERAND_DURATION, "CPUs utilized",
     "CPU time for each unit of time on the wall clock", .decimals = 3},
    {"faults-per-cpu-ms", "page-faults / task-clock * 1000000", "faults per CPU ms",
     "Page faults for each millisecond on a CPU", .decimals = 3},
    {"major-fault-share", "major-faults / page-faults", "of all faults",
     "Share of page faults that waited for a disk", SHARE},
    {0},
};

const struct metric *metric_list_find(const struct metric_list *metrics, const char *name)
{
    FOR_EACH (metric, metrics)
        if (strcasecmp(metric->name, name) == 0)
            return metric;
    return NULL;
}

static void add_builtin(struct metric_list *metrics, const struct builtin_metric *builtin, bool is_requested)
{
    if (metric_list_find(metrics, builtin->name))
        return;
    struct metric *metric =
        vector_push(metrics, (struct metric){text_copy(builtin->name), .text = text_copy(builtin->name),
                                             .builtin = builtin, .is_requested = is_requested});
    if (!succeeded(formula_parse(&metric->formula, builtin->formula)))
        abort();
}

void metric_list_add_builtins(struct metric_list *metrics)
{
    for (const struct builtin_metric *builtin = builtin_metrics; builtin->name; builtin++)
        add_builtin(metrics, builtin, false);
}

static struct error *add_named(struct metric_list *metrics, const char *name)
{
    SCOPED(text_list) known = {0};
    for (const struct builtin_metric *builtin = builtin_metrics; builtin->name; builtin++) {
        if (strcasecmp(name, builtin->name) == 0) {
            add_builtin(metrics, builtin, true);
            return NULL;
        }
        text_list_add(&known, builtin->name);
    }
    return error_hint(
        error_suggest(error_new(ERROR_UNKNOWN_METRIC, "there is no metric '%s'", name), name, &known),
        "'cohort list metric' shows the built-in ones. Define your own as 'NAME=FORMULA'.");
}

static void metric_deinit(struct metric *metric)
{
    free(metric->name);
    free(metric->text);
    formula_deinit(&metric->formula);
}

static struct error *add_defined(struct metric_list *metrics, const char *name, const char *text)
{
    if (!*name)
        return error_new(ERROR_BAD_FORMULA, "a metric needs a name before its =");
    const struct metric *earlier = metric_list_find(metrics, name);
    if (earlier && !earlier->builtin)
        return error_new(ERROR_BAD_FORMULA, "the metric %s is given twice", name);
    SCOPED(formula) formula = {0};
    TRY(formula_parse(&formula, text));
    if (!formula.operands.count)
        return error_new(ERROR_BAD_FORMULA, "the formula of %s names no event", name);
    /* The user's own definition wins over a built-in metric of that name, whichever came first. */
    struct metric *metric = earlier ? &metrics->items[earlier - metrics->items] : vector_extend(metrics, 1);
    metric_deinit(metric);
    *metric =
        (struct metric){text_copy(name), formula, text_format("%s=%s", name, text), .is_requested = true};
    formula = (struct formula){0};
    return NULL;
}

struct error *metric_list_add(struct metric_list *metrics, const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    char *formula = copy, *name = strsep(&formula, "=");
    if (formula)
        return add_defined(metrics, text_trim(name), formula);
    SCOPED(text_list) names = {0};
    text_list_split(&names, text, ",");
    FOR_EACH (each, &names)
        TRY(add_named(metrics, *each));
    return names.count ? NULL : error_new(ERROR_BAD_VALUE, "the list of metrics is empty");
}

void metric_list_deinit(struct metric_list *metrics)
{
    FOR_EACH (metric, metrics)
        metric_deinit(metric);
    vector_deinit(metrics);
}

bool metric_operand_is_time(const struct metric *metric, size_t operand)
{
    const char *name = metric->formula.operands.items[operand];
    return text_equal(name, OPERAND_DURATION) || (metric->builtin && text_equal(name, OPERAND_OWN_TIME));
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

static bool is_clock(struct event_code code)
{
    return event_is_clock(&(struct perf_event_attr){.type = code.type, .config = code.config});
}

static enum match match_thing(const struct metric *metric, const char *wanted_base, const struct event *event)
{
    AUTO_FREE char *base = event_base_name(event);
    struct event_code wanted;
    struct event_code counted;
    if (strcasecmp(base, wanted_base) == 0)
        return MATCH_EXACT;
    if (!event_code_find(wanted_base, &wanted) || !find_code_of(event, &counted))
        return MATCH_NONE;
    if (wanted.type == counted.type && wanted.config == counted.config)
        return MATCH_EXACT;
    return metric->builtin && is_clock(wanted) && is_clock(counted) ? MATCH_LOOSE : MATCH_NONE;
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

enum match metric_operand_match(const struct metric *metric, size_t operand, const struct event *event)
{
    char *name = metric->formula.operands.items[operand];
    bool is_named = text_equal(name, event->name);
    AUTO_FREE char *base = event_base_name(&(struct event){.name = name});
    enum match match = is_named ? MATCH_EXACT : match_thing(metric, base, event);

    const char *modifiers = event_name_modifiers(name);
    bool is_plain = !strpbrk(modifiers, "ukh");
    bool wants_user = is_plain || strchr(modifiers, 'u'), wants_kernel = is_plain || strchr(modifiers, 'k');
    enum match allowed = match_context(modifiers, event);
    if (wants_user == event->attr.exclude_user || wants_kernel == event->attr.exclude_kernel)
        allowed = MIN(allowed, is_plain ? MATCH_LOOSE : MATCH_NONE);
    return is_named ? MAX(allowed, MATCH_NAMED) : MIN(match, allowed);
}
