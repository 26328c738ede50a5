#include "events/syntax/terms.h"

#include "events/names.h"
#include "events/syntax/sampling_terms.h"
#include "host/cpus.h"

void event_set_pmu(struct event *event, const struct pmu_list *pmus, const struct pmu *pmu)
{
    event->attr.type = pmu->type;
    if (pmu->is_core && pmus->core_count < 2)
        return;
    event->cpus.count = 0;
    FOR_EACH (cpu, &pmu->cpus)
        vector_push(&event->cpus, *cpu);
    if (pmu->is_core)
        text_replace(&event->core_kind, pmu->name);
}

static u64 *config_field(struct event *event, const char *name)
{
    if (text_equal(name, "config"))
        return &event->attr.config;
    if (text_equal(name, "config1"))
        return &event->attr.config1;
    if (text_equal(name, "config2"))
        return &event->attr.config2;
    return text_equal(name, "config3") ? &event->config3 : NULL;
}

/* A format such as "config:0-7,32-35" says which bits take the value's, lowest first. */
static struct error *scatter_bits(struct event *event, char *format, const char *term, u64 value)
{
    u64 *field = config_field(event, strsep(&format, ":"));
    SCOPED(id_list) bits = {0};
    if (!field || !format || !succeeded(cpu_list_parse(&bits, format)) || *vector_last(&bits) >= 64)
        return error_new(ERROR_UNSUPPORTED_EVENT, "the term %s has a format that cohort does not know", term);
    if (bits.count < 64 && value >> bits.count)
        return error_new(ERROR_BAD_VALUE, "%#llx is too large for %s, whose maximum is %#llx", value, term,
                         BIT(bits.count) - 1);
    for (size_t i = 0; i < bits.count; i++)
        *field = (*field & ~BIT(bits.items[i])) | (value >> i & 1) << bits.items[i];
    return NULL;
}

static struct error *apply_rate(struct event *event, const char *term, u64 rate)
{
    if (!rate || rate > INT64_MAX)
        return error_new(ERROR_BAD_VALUE, "%s must be from 1 to 2^63 - 1", term);
    event->attr.freq = text_equal(term, "freq");
    event->attr.sample_period = rate;
    return NULL;
}

/* Intel's uncore PMUs call one field thresh, threshold or cmask. Tables use any of these for all.
 */
static char *read_format(const struct pmu *pmu, const char *term)
{
    static const char *const synonyms[] = {"cmask", "thresh", "threshold"};
    char *format = strchr(term, '/') ? NULL : pmu_read(pmu, "format", term, "");
    if (pmu->is_core || !text_is_among(term, synonyms, COUNT_OF(synonyms)))
        return format;
    for (size_t i = 0; !format && i < COUNT_OF(synonyms); i++)
        format = pmu_read(pmu, "format", synonyms[i], "");
    return format;
}

bool pmu_encodes_term(const struct pmu *pmu, const char *term)
{
    AUTO_FREE char *format = read_format(pmu, term);
    return format || config_field(&(struct event){0}, term);
}

/* A term of the PMU's format is 1 if it stands alone. */
static struct error *apply_number(struct event *event, const struct pmu *pmu, const char *term,
                                  const char *text, bool *is_known)
{
    ASSUME(event);
    u64 *field = config_field(event, term);
    AUTO_FREE char *format = pmu && !field ? read_format(pmu, term) : NULL;
    bool is_rate = text_equal(term, "freq") || text_equal(term, "period");
    *is_known = field || format || is_rate;
    if (!*is_known)
        return NULL;
    if (!text && !format)
        return error_new(ERROR_MISSING_VALUE, "%s needs a value, as in %s=1000", term, term);
    u64 value = 1;
    if (text)
        TRY(text_to_u64(text, &value));
    if (is_rate)
        return apply_rate(event, term, value);
    if (!field)
        return scatter_bits(event, format, term, value);
    *field = value;
    return NULL;
}

static bool alias_has_flag(const struct pmu *pmu, const char *alias, const char *suffix)
{
    AUTO_FREE char *text = pmu_read(pmu, "events", alias, suffix);
    return text && !text_equal(text, "0");
}

/* What the files beside an event's own say of it. */
static struct error *apply_alias_properties(struct event *event, const struct pmu *pmu, const char *alias)
{
    event->is_snapshot = alias_has_flag(pmu, alias, ".snapshot");
    if (!pmu->is_core && alias_has_flag(pmu, alias, ".per-pkg")) {
        if (!event->cpus.count)
            TRY(cpus_online(&event->cpus));
        cpu_list_keep_one_per_package(&event->cpus);
    }
    AUTO_FREE char *unit = pmu_read(pmu, "events", alias, ".unit");
    AUTO_FREE char *scale = pmu_read(pmu, "events", alias, ".scale");
    text_replace(&event->unit, unit);
    return scale ? error_wrap(text_to_double(scale, &event->scale), "the scale of %s", alias) : NULL;
}

static struct error *apply_alias(struct event *event, const struct pmu *pmu, const char *alias)
{
    AUTO_FREE char *definition = pmu_read(pmu, "events", alias, "");
    SCOPED(text_list) terms = {0};
    text_list_split(&terms, definition ? definition : "", ",");
    FOR_EACH (term, &terms) {
        char *value = *term;
        const char *name = strsep(&value, "=");
        bool is_for_user_to_fill_in = value && text_equal(value, "?");
        if (is_for_user_to_fill_in)
            continue;
        bool is_known;
        TRY(apply_number(event, pmu, name, value, &is_known));
        if (!is_known)
            return error_new(ERROR_UNSUPPORTED_EVENT,
                             "%s defines %s with the term %s, which it does not have", pmu->name, alias,
                             name);
    }
    return apply_alias_properties(event, pmu, alias);
}

/* A core PMU's event may have another of its general names in sysfs, or no entry there at all. */
static struct error *apply_general_name(struct event *event, const struct pmu *pmu, struct event_code code)
{
    SCOPED(text_list) aliases = {0};
    pmu_list_names(pmu, "events", &aliases);
    struct event_code other;
    FOR_EACH (alias, &aliases)
        if (event_code_find(*alias, &other) && other.type == code.type && other.config == code.config)
            return apply_alias(event, pmu, *alias);

    event->attr.type = code.type == PERF_TYPE_RAW ? pmu->type : code.type;
    event->attr.config = code.config;
    if (event->core_kind && (code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE))
        event->attr.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
    return NULL;
}

static struct error *refuse_term(const struct pmu *pmu, const char *term)
{
    SCOPED(text_list) terms = {0};
    text_list_split(&terms, "name,period,freq,config,config1,config2,config3," SAMPLING_TERMS, ",");
    if (pmu)
        pmu_list_names(pmu, "format", &terms);
    AUTO_FREE char *listed = text_list_join(&terms, ", ");
    if (pmu)
        pmu_list_names(pmu, "events", &terms);
    struct error *error = pmu ? error_new(ERROR_UNKNOWN_TERM, "%s has no term or event '%s'", pmu->name, term)
                              : error_new(ERROR_UNKNOWN_TERM, "there is no term '%s'", term);
    return error_hint(error_suggest(error, term, &terms), "The terms are %s.", listed);
}

struct error *event_apply_term(struct event *event, const struct pmu *pmu, const char *term,
                               const char *value)
{
    if (text_equal(term, "name")) {
        text_replace(&event->name, value);
        return event->name ? NULL : error_new(ERROR_MISSING_VALUE, "name needs a value, as in name=misses");
    }
    bool is_known;
    TRY(apply_number(event, pmu, term, value, &is_known));
    if (is_known)
        return NULL;

    AUTO_FREE char *alias = pmu && !value ? pmu_find_event(pmu, term) : NULL;
    if (alias)
        return apply_alias(event, pmu, alias);
    struct event_code code;
    if (pmu && !value && event_code_find(term, &code) &&
        (pmu->is_core || code.type == PERF_TYPE_RAW || code.type == pmu->type))
        return apply_general_name(event, pmu, code);
    return refuse_term(pmu, term);
}
