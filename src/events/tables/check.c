#include "events/tables/check.h"

#include "events/metrics/formula_parser.h"
#include "events/names.h"
#include "events/syntax/table_events.h"
#include "events/tables/metric_formats.h"

#include <math.h>
#include <strings.h>

struct checker {
    struct table_check *check;
    struct table_reader *reader;
    const struct pmu_list *pmus; /* NULL for the table of another CPU */
    struct string_table events;  /* in lower case */
    struct string_table flawed_events;
    struct metric_definitions metrics;
    struct string_table metric_keys;
    struct id_list metric_of_key;
    double answer; /* that each question about the machine gets */
};

static void checker_deinit(struct checker *checker)
{
    string_table_deinit(&checker->events);
    string_table_deinit(&checker->flawed_events);
    vector_deinit(&checker->metrics);
    string_table_deinit(&checker->metric_keys);
    id_list_deinit(&checker->metric_of_key);
}

static u32 intern_name(struct string_table *names, const char *name)
{
    AUTO_FREE char *lower = text_copy(name);
    text_to_lower(lower);
    return string_table_intern(names, lower);
}

static u32 find_name(const struct string_table *names, const char *name)
{
    AUTO_FREE char *lower = text_copy(name);
    text_to_lower(lower);
    return string_table_find(names, lower);
}

/* Events */

static struct error *check_on_machine(const struct pmu_list *pmus, const struct table_event *event)
{
    SCOPED(id_list) places = {0};
    table_event_find_pmus(event, pmus, &places);
    if (!places.count)
        return NULL;
    SCOPED(event) encoded = {0};
    return event_apply_table_terms(&encoded, &pmus->items[places.items[0]], event->terms);
}

static struct error *check_event(const struct checker *checker, const struct table_event *event)
{
    if (event->flaw)
        return error_new(ERROR_BAD_TABLE, "%s", event->flaw);
    const char *sign = strpbrk(event->name, ",{}/:=" WHITE_SPACE);
    if (sign)
        return error_new(ERROR_BAD_TABLE, "its name has '%c', which ends a name after -e", *sign);
    return checker->pmus ? check_on_machine(checker->pmus, event) : NULL;
}

static void check_events(struct checker *checker)
{
    SCOPED(table_events) events = {0};
    table_reader_all_events(checker->reader, &events);
    checker->check->event_count = events.count;
    FOR_EACH (event, &events) {
        intern_name(&checker->events, event->name);
        if (table_problems_take(&checker->check->problems, event->origin, event->name,
                                check_event(checker, event)))
            intern_name(&checker->flawed_events, event->name);
    }
}

/* The operands of formulas */

/* Only a machine can tell which events its PMUs list in sysfs. Those have no dot, and come with a dash or
 * with their PMU, or are the architecture's. */
static struct error *check_event_name(const struct checker *checker, const char *name, bool has_pmu)
{
    if (find_name(&checker->flawed_events, name) != NO_ID)
        return error_new(ERROR_BAD_TABLE, "it uses %s, which cannot be encoded", name);
    bool has_dash = strchr(name, '-') != NULL;
    bool is_known = find_name(&checker->events, name) != NO_ID || strcasecmp(name, "slots") == 0 ||
                    strcasecmp(name, "tsc") == 0 || event_code_find(name, &(struct event_code){0});
    bool may_be_in_sysfs = (has_pmu || has_dash) && !strchr(name, '.');
    if (is_known || may_be_in_sysfs || table_reader_has_standard(checker->reader, name))
        return NULL;
    return error_new(ERROR_BAD_TABLE, "it uses %s, which is no event or metric of the table", name);
}

static struct error *refuse_latency(void)
{
    return error_new(ERROR_BAD_TABLE, "it uses an event's retirement latency, which cohort does not measure");
}

/* Of what perf takes between slashes, these are about counting and not about the encoding. */
static struct error *check_term(const char *term)
{
    if (text_equal(term, "retire_latency"))
        return refuse_latency();
    if (text_equal(term, "percore"))
        return error_new(ERROR_BAD_TABLE,
                         "it adds up the threads of a core (percore), which cohort does not");
    return NULL;
}

/* NAME:MODIFIERS, NAME/TERMS/MODIFIERS or PMU/NAME,TERMS/MODIFIERS. */
static struct error *check_operand(const struct checker *checker, const char *operand)
{
    AUTO_FREE char *copy = text_copy(operand);
    char *rest = copy;
    bool has_terms = strchr(operand, '/') != NULL;
    const char *head = strsep(&rest, has_terms ? "/" : ":");
    SCOPED(text_list) terms = {0};
    if (has_terms)
        text_list_split(&terms, strsep(&rest, "/"), ",");
    const char *stranger = rest ? rest + strspn(rest, MODIFIER_LETTERS) : "";
    if (*stranger == 'R')
        return refuse_latency();
    if (*stranger)
        return error_new(ERROR_BAD_TABLE, "it uses the modifier %c, which cohort lacks", *stranger);
    if (!has_terms || strchr(head, '.'))
        TRY(check_event_name(checker, head, false));
    FOR_EACH (term, &terms) {
        char *value = *term;
        const char *name = strsep(&value, "=");
        TRY(check_term(name));
        if (!value)
            TRY(check_event_name(checker, name, true));
    }
    return NULL;
}

/* Formulas */

static void add_metric_key(struct checker *checker, const char *name, const char *core_kind, u32 metric)
{
    AUTO_FREE char *key = text_format("%s/%s", core_kind ? core_kind : "", name);
    if (intern_name(&checker->metric_keys, key) == checker->metric_of_key.count)
        vector_push(&checker->metric_of_key, metric);
}

static const struct metric_definition *metric_called(const struct checker *checker, const char *name,
                                                     const char *core_kind)
{
    AUTO_FREE char *key = text_format("%s/%s", core_kind ? core_kind : "", name);
    u32 id = find_name(&checker->metric_keys, key);
    if (id == NO_ID)
        return core_kind ? metric_called(checker, name, NULL) : NULL;
    return &checker->metrics.items[checker->metric_of_key.items[id]];
}

/* A table may give a metric the name of the one event that it shows. */
static struct error *find_metric(void *context, const struct metric_definition *within, const char *name,
                                 const struct metric_definition **found)
{
    const struct checker *checker = context;
    *found = metric_called(checker, name, within->core_kind);
    if (*found == within && find_name(&checker->events, name) != NO_ID)
        *found = NULL;
    return NULL;
}

static struct error *find_constant(void *context, const char *name, double *value)
{
    static const char *const questions[] = {"#smt_on", "#core_wide", "#has_pmem", "has_event(",
                                            "strcmp_cpuid_str("};
    const struct checker *checker = context;
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        if (strncasecmp(name, questions[i], strlen(questions[i])) == 0) {
            *value = checker->answer;
            return NULL;
        }
    }
    *value = 2;
    if (*name == '#' && !vendor_constant_exists(name + 1))
        return error_new(ERROR_BAD_FORMULA, "it uses the constant %s, which cohort lacks", name);
    return NULL;
}

/* Made-up counts can give a divisor of 0 by chance, so several sets are tried. */
static bool evaluates(const struct formula *formula)
{
    enum { TRIES = 32, LARGEST_POWER = 24 };
    for (u32 seed = 1; seed <= TRIES; seed++) {
        double counts[FORMULA_OPERAND_LIMIT];
        for (size_t i = 0; i < formula->operands.count; i++)
            counts[i] =
                ldexp(1 + (double)i / FORMULA_OPERAND_LIMIT, (int)(id_map_hash(seed, i) % LARGEST_POWER));
        struct formula_result result = formula_evaluate(formula, counts, NULL);
        if (!result.divides_by_zero && isfinite(result.value))
            return true;
    }
    return false;
}

static struct error *check_threshold(struct checker *checker, const struct metric_definition *metric)
{
    struct metric_definition threshold = {
        .name = metric->name, .formula = metric->threshold, .origin = metric->origin};
    SCOPED(formula) formula = {0};
    TRY(formula_parse(&formula, &threshold,
                      &(struct formula_scope){.find_constant = find_constant, .context = checker}));
    FOR_EACH (operand, &formula.operands)
        if (!metric_called(checker, *operand, metric->core_kind))
            return error_new(ERROR_BAD_TABLE, "it uses %s, which is no metric of the table", *operand);
    return NULL;
}

/* A condition on the machine drops one branch as it is parsed, so each question is answered both ways. A
 * formula need have a value on only one of the two machines. */
static struct error *check_metric(struct checker *checker, const struct metric_definition *metric)
{
    bool has_value = false;
    for (int answer = 0; answer <= 1; answer++) {
        checker->answer = answer;
        SCOPED(formula) formula = {0};
        TRY(formula_parse(&formula, metric, &(struct formula_scope){find_metric, find_constant, checker}));
        FOR_EACH (operand, &formula.operands)
            TRY(check_operand(checker, *operand));
        has_value = has_value || evaluates(&formula);
    }
    if (!has_value)
        return error_new(ERROR_BAD_FORMULA, "its formula gives no number, whatever the counts");
    return metric->threshold ? error_wrap(check_threshold(checker, metric), "its threshold") : NULL;
}

static void check_metrics(struct checker *checker)
{
    table_read_metrics(checker->reader, NULL, &checker->metrics);
    checker->check->metric_count = checker->metrics.count;
    for (u32 i = 0; i < checker->metrics.count; i++) {
        const struct metric_definition *metric = &checker->metrics.items[i];
        add_metric_key(checker, metric->name, metric->core_kind, i);
        if (metric->other_name)
            add_metric_key(checker, metric->other_name, metric->core_kind, i);
    }
    FOR_EACH (metric, &checker->metrics)
        table_problems_take(&checker->check->problems, metric->origin, metric->name,
                            check_metric(checker, metric));
}

void table_set_check(const struct table_set *set, struct table_checks *checks)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    SCOPED(id_list) chosen = {0};
    vendor_choose_tables(set, &chosen);
    for (u32 i = 0; i < set->count; i++) {
        const struct vendor_table *table = &set->items[i];
        if (!table->files.count)
            continue;
        struct table_check *check = vector_push(checks, (struct table_check){.table = table});
        AUTO(table_reader) reader = table_reader_create(table, &check->problems);
        SCOPED(checker) checker = {
            .check = check, .reader = reader, .pmus = id_list_contains(&chosen, i) ? &pmus : NULL};
        check_events(&checker);
        check_metrics(&checker);
    }
}

void table_checks_deinit(struct table_checks *checks)
{
    FOR_EACH (check, checks)
        table_problems_deinit(&check->problems);
    vector_deinit(checks);
}
