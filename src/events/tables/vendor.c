#include "events/tables/vendor.h"

#include "events/tables/kept.h"
#include "events/tables/metric_formats.h"
#include "events/tables/spelling.h"

/* A table in use. Arm's kinds of core are different CPUs, each with a table of its own. */
struct use {
    u32 table;
    const struct pmu *core; /* the only kind of core that it is for, or NULL */
    struct table_reader *reader;
};

struct uses {
    VECTOR_OF(struct use);
};

static struct {
    bool is_open;
    struct pmu_list pmus;
    struct table_set set;
    struct table_problems problems;
    struct uses uses;

    bool has_metrics;
    struct metric_definitions metrics;
} machine;

static const char *pretended_cpu(void)
{
    const char *name = getenv("COHORT_CPUID");
    return name && *name ? name : NULL;
}

struct cpu_identity vendor_cpu(void)
{
    return pretended_cpu() ? cpu_identity_parse(pretended_cpu()) : cpu_identity_of_machine();
}

struct error *vendor_check_pretence(void)
{
    if (!pretended_cpu() || vendor_cpu().kind != CPU_UNIDENTIFIED)
        return NULL;
    return error_new(ERROR_BAD_VALUE,
                     "COHORT_CPUID is '%s', and not like GenuineIntel-6-8F-8 or 0x00000000410fd0c0",
                     pretended_cpu());
}

/* Choosing tables */

static void add_uses(const struct table_set *set, struct cpu_identity cpu, const struct pmu *core,
                     struct uses *uses)
{
    SCOPED(id_list) chosen = {0};
    table_set_choose(set, &cpu, &chosen);
    FOR_EACH (place, &chosen)
        if (set->items[*place].files.count)
            vector_push(uses, (struct use){.table = *place, .core = core});
}

static bool has_identified_device(const struct pmu_list *pmus)
{
    FOR_EACH (pmu, pmus) {
        AUTO_FREE char *identifier = pmu_read(pmu, ".", "identifier", "");
        if (identifier)
            return true;
    }
    return false;
}

static bool serves_any_device(const struct vendor_table *table, const struct pmu_list *pmus)
{
    SCOPED(table_problems) problems = {0};
    AUTO(table_reader) reader = table_reader_create(table, &problems);
    SCOPED(table_events) events = {0};
    table_reader_all_events(reader, &events);
    SCOPED(id_list) units = {0};
    FOR_EACH (event, &events)
        if (event->device && event->unit_pmus && !units.count)
            table_event_find_pmus(event, pmus, &units);
    return units.count > 0;
}

static void choose_uses(const struct table_set *set, const struct pmu_list *pmus, struct uses *uses)
{
    struct cpu_identity cpu = vendor_cpu();
    if (cpu.kind == CPU_ARM && pmus->core_count > 1 && !pretended_cpu()) {
        FOR_EACH (pmu, pmus)
            if (pmu->is_core && pmu->cpus.count)
                add_uses(set, cpu_identity_of(pmu->cpus.items[0]), pmu, uses);
    } else {
        add_uses(set, cpu, NULL, uses);
    }
    if (cpu.kind != CPU_ARM || !has_identified_device(pmus))
        return;
    for (u32 i = 0; i < set->count; i++)
        if (!set->items[i].cpus.count && serves_any_device(&set->items[i], pmus))
            vector_push(uses, (struct use){.table = i});
}

void vendor_choose_tables(const struct table_set *set, struct id_list *chosen)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    AUTO_FREE struct uses uses = {0};
    choose_uses(set, &pmus, &uses);
    FOR_EACH (use, &uses)
        vector_push(chosen, use->table);
}

static void open_tables(void)
{
    if (machine.is_open)
        return;
    machine.is_open = true;
    struct cpu_identity cpu = vendor_cpu();
    table_problems_take(&machine.problems, "the environment", NULL, vendor_check_pretence());
    table_set_search_all(&machine.set, &cpu, &machine.problems);
    if (!machine.set.count)
        return;
    pmu_list_init(&machine.pmus);
    choose_uses(&machine.set, &machine.pmus, &machine.uses);
    FOR_EACH (use, &machine.uses)
        use->reader = table_reader_create(&machine.set.items[use->table], &machine.problems);
}

void vendor_abandon(void)
{
    memset(&machine, 0, sizeof machine);
}

void vendor_notes(struct notes *notes)
{
    table_problems_to_notes(&machine.problems, notes);
}

void vendor_table_names(struct text_list *names)
{
    open_tables();
    FOR_EACH (use, &machine.uses) {
        const struct vendor_table *table = table_reader_table(use->reader);
        vector_push(names, text_format("%s in %s", table->name, table->folder));
    }
}

/* Says whether no earlier table had the name for that kind of core. */
static bool claim_name(struct string_table *claimed, const char *name, const char *core_kind)
{
    AUTO_FREE char *key = text_format("%s/%s", core_kind ? core_kind : "", name);
    text_to_lower(key);
    size_t earlier_count = claimed->count;
    return string_table_intern(claimed, key) == earlier_count;
}

/* Events */

static struct vendor_event place_event(const struct table_event *event)
{
    SCOPED(id_list) places = {0};
    table_event_find_pmus(event, &machine.pmus, &places);
    struct vendor_event placed = {.event = *event};
    FOR_EACH (place, &places)
        vector_push(&placed.pmu_types, machine.pmus.items[*place].type);
    return placed;
}

/* `name` is NULL for all. */
static void add_events(const char *name, struct vendor_events *events)
{
    open_tables();
    SCOPED(string_table) claimed = {0};
    FOR_EACH (use, &machine.uses) {
        SCOPED(table_events) found = {0};
        if (name)
            table_reader_find_events(use->reader, name, &found);
        else
            table_reader_all_events(use->reader, &found);
        FOR_EACH (event, &found) {
            if (use->core && !event->unit_pmus)
                event->core_kind = use->core->name;
            if (claim_name(&claimed, event->name, event->core_kind))
                vector_push(events, place_event(event));
        }
        bool is_settled = name && found.count && !use->core;
        if (is_settled)
            break;
    }
}

void vendor_find_events(const char *name, struct vendor_events *events)
{
    add_events(name, events);
}

void vendor_all_events(struct vendor_events *events)
{
    add_events(NULL, events);
}

void vendor_events_deinit(struct vendor_events *events)
{
    FOR_EACH (event, events)
        id_list_deinit(&event->pmu_types);
    vector_deinit(events);
}

/* Metrics */

static const char *with_plain_pmu(const char *text, struct arena *arena)
{
    if (!text)
        return NULL;
    SCOPED(output) formula = {0};
    for (struct token token; (token = token_take(&text)).kind != TOKEN_END;) {
        const char *rest = token.kind == TOKEN_WORD ? text_after(token.start, "cpu_core@") : NULL;
        if (rest)
            output_format(&formula, "cpu@%.*s", (int)(text - rest), rest);
        else
            output_token(&formula, token);
    }
    return arena_text(arena, output_peek(&formula));
}

/* False if this machine lacks its kind of core. */
static bool fit_to_machine(struct metric_definition *definition, const struct use *use)
{
    if (use->core)
        definition->core_kind = use->core->name;
    if (!definition->core_kind || !machine.pmus.core_count ||
        pmu_list_find(&machine.pmus, definition->core_kind))
        return true;
    if (!pmus_have_only_larger_cores(&machine.pmus) || !text_equal(definition->core_kind, "cpu_core"))
        return false;
    definition->core_kind = NULL;
    definition->formula = with_plain_pmu(definition->formula, table_reader_arena(use->reader));
    definition->threshold = with_plain_pmu(definition->threshold, table_reader_arena(use->reader));
    return true;
}

const struct metric_definitions *vendor_metrics(void)
{
    open_tables();
    if (machine.has_metrics)
        return &machine.metrics;
    machine.has_metrics = true;
    SCOPED(string_table) claimed = {0};
    FOR_EACH (use, &machine.uses) {
        AUTO_FREE struct metric_definitions found = {0};
        table_read_metrics(use->reader, &machine.pmus, &found);
        FOR_EACH (definition, &found) {
            const char *perf_name = definition->other_name ? definition->other_name : definition->name;
            if (fit_to_machine(definition, use) && claim_name(&claimed, perf_name, definition->core_kind))
                vector_push(&machine.metrics, *definition);
        }
    }
    return &machine.metrics;
}

/* Advice */

const char *vendor_advice(void)
{
    struct cpu_identity cpu = vendor_cpu();
    if (cpu.kind == CPU_X86 && text_equal(cpu.vendor, "GenuineIntel"))
        return "To get Intel's tables: git clone --depth 1 https://github.com/intel/perfmon && "
               "cohort tables add perfmon";
    return "To get the kernel's tables: curl -L "
           "https://cdn.kernel.org/pub/linux/kernel/v6.x/linux-6.12.tar.xz | "
           "tar xJ --wildcards '*/pmu-events/arch' && cohort tables add linux-6.12";
}

static struct error *hint_at_other_cpu(struct error *error, const char *name, const char *cpu_name)
{
    SCOPED(table_problems) problems = {0};
    SCOPED(table_set) all = {0};
    table_set_search_all(&all, NULL, &problems);
    SCOPED(id_list) chosen = {0};
    vendor_choose_tables(&all, &chosen);
    const char *without_prefix = text_after(name, "tma_");
    for (u32 i = 0; i < all.count; i++) {
        const struct vendor_table *table = &all.items[i];
        if (!table->cpus.count || id_list_contains(&chosen, i))
            continue;
        AUTO(table_reader) reader = table_reader_create(table, &problems);
        const char *file = table_reader_file_naming(reader, name);
        if (!file && without_prefix && table->format == TABLE_INTEL)
            file = table_reader_file_naming(reader, without_prefix);
        if (file)
            return error_hint(error, "%s has %s, but is for %s, and this CPU is %s.", file, name,
                              table->cpus.items[0], cpu_name);
    }
    return error;
}

static struct error *suggest_events(struct error *error, const char *name)
{
    SCOPED(vendor_events) events = {0};
    vendor_all_events(&events);
    SCOPED(string_table) seen = {0};
    SCOPED(text_list) names = {0};
    FOR_EACH (each, &events)
        if (claim_name(&seen, each->event.name, NULL))
            text_list_add(&names, each->event.name);
    return error_suggest(error, name, &names);
}

struct error *vendor_explain_unknown(struct error *error)
{
    if (!error || !error->subject)
        return error;
    const char *name = error->subject;
    open_tables();
    if (error->code != ERROR_UNKNOWN_METRIC)
        error = suggest_events(error, name);
    struct cpu_identity cpu = vendor_cpu();
    AUTO_FREE char *identified = cpu_identity_name(&cpu);
    const char *cpu_name = identified ? identified : "unidentified";
    error = hint_at_other_cpu(error, name, cpu_name);
    if (machine.uses.count)
        return error;
    return error_hint(error, "A vendor's name needs a table, and none is for this CPU, %s.\n%s", cpu_name,
                      vendor_advice());
}
