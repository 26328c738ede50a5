#include "capture/machine/catalogue.h"

#include "capture/plan/capabilities.h"
#include "events/metrics/operands.h"
#include "events/names.h"
#include "events/syntax/libpfm.h"
#include "events/syntax/parser.h"
#include "events/tables/vendor.h"
#include "host/permissions.h"
#include "host/pmus.h"
#include "host/tracing/tracefs.h"
#include "symbols/find/loader.h"
#include "symbols/probing/markers.h"

#include <fnmatch.h>
#include <strings.h>

const char *const catalogue_kinds[] = {"hardware",   "cache", "software", "tool",        "pmu", "vendor",
                                       "tracepoint", "sdt",   "metric",   "metricgroup", NULL};
static const char *const other_kind_names[KIND_COUNT] = {
    "hw", "hwcache", "sw", "tools", "pmus", "pfm", "tracepoints", "usdt", "metrics", "metricgroups"};

struct search {
    struct catalogue *catalogue;
    unsigned kinds;
    struct text_list patterns;
    struct text_list binaries; /* paths */
};

static void search_deinit(struct search *search)
{
    text_list_deinit(&search->patterns);
    text_list_deinit(&search->binaries);
}

static bool is_wanted(const struct search *search, enum catalogue_kind kind, const char *name)
{
    if (!(search->kinds & BIT(kind)))
        return false;
    FOR_EACH (pattern, &search->patterns)
        if (name && (fnmatch(*pattern, name, FNM_CASEFOLD) == 0 || strcasestr(name, *pattern)))
            return true;
    return !search->patterns.count;
}

static bool is_supported(const char *name)
{
    SCOPED(group_request) events = {0};
    return succeeded(group_request_parse(&events, name)) && event_is_supported(&events.items[0].event);
}

static struct catalogue_entry *add(struct search *search, enum catalogue_kind kind, const char *name,
                                   const char *description, const char *definition)
{
    return vector_push(search->catalogue, (struct catalogue_entry){.kind = kind,
                                                                   .name = text_copy(name),
                                                                   .description = text_copy(description),
                                                                   .definition = text_copy(definition)});
}

static void add_named(struct search *search, enum catalogue_kind kind, u32 type)
{
    for (const struct named_event *row = named_events; row->name; row++) {
        if (row->code.type != type ||
            !(is_wanted(search, kind, row->name) || is_wanted(search, kind, row->alias)) ||
            !is_supported(row->name))
            continue;
        add(search, kind, row->name, row->description, NULL);
        vector_last(search->catalogue)->alias = text_copy(row->alias);
    }
}

static void add_caches(struct search *search)
{
    SCOPED(text_list) names = {0};
    cache_event_names(&names);
    FOR_EACH (name, &names)
        if (is_wanted(search, KIND_CACHE, *name) && is_supported(*name))
            add(search, KIND_CACHE, *name,
                text_ends_with(*name, "misses") ? "Accesses of that kind that missed"
                                                : "Accesses of that kind",
                NULL);
}

static void add_pmu_events(struct search *search, const struct pmu *pmu)
{
    SCOPED(text_list) aliases = {0};
    pmu_list_names(pmu, "events", &aliases);
    FOR_EACH (alias, &aliases) {
        AUTO_FREE char *name = text_format("%s/%s/", pmu->name, *alias);
        if (!is_wanted(search, KIND_PMU, name) || !is_supported(name))
            continue;
        AUTO_FREE char *terms = pmu_read(pmu, "events", *alias, "");
        AUTO_FREE char *unit = pmu_read(pmu, "events", *alias, ".unit");
        AUTO_FREE char *description =
            text_format("An event of the %s PMU%s%s", pmu->name, unit ? ", in " : "", unit ? unit : "");
        add(search, KIND_PMU, name, description, terms);
    }
}

static void add_libpfm_event(void *search, const char *name, const char *description)
{
    if (is_wanted(search, KIND_VENDOR, name))
        add(search, KIND_VENDOR, name, description, NULL);
}

/* For the caller to free; NULL if the table gives none. */
static char *limits_of(const struct table_event *event)
{
    SCOPED(text_list) sentences = {0};
    if (event->counters)
        vector_push(&sentences, text_format("Counters: %s.", event->counters));
    if (event->is_taken_alone)
        text_list_add(&sentences, "Only one of its kind is counted at a time.");
    if (event->needs_precise)
        text_list_add(&sentences, "Its samples are precise.");
    if (event->is_deprecated)
        text_list_add(&sentences, "Deprecated.");
    return sentences.count ? text_list_join(&sentences, " ") : NULL;
}

/* Says whether the tables have any event, wanted or not. */
static bool add_table_events(struct search *search)
{
    SCOPED(vendor_events) events = {0};
    vendor_all_events(&events);
    FOR_EACH (each, &events) {
        const struct table_event *event = &each->event;
        if (event->flaw || !each->pmu_types.count || !is_wanted(search, KIND_VENDOR, event->name))
            continue;
        struct catalogue_entry *entry =
            add(search, KIND_VENDOR, event->name, event->description, event->terms);
        entry->is_from_table = true;
        entry->limits = limits_of(event);
        entry->core_kind = text_copy(event->core_kind);
    }
    return events.count > 0;
}

static struct error *add_tracepoints(struct search *search)
{
    AUTO_FREE char *root = NULL;
    TRY(tracefs_find(&root));
    SCOPED(text_list) names = {0};
    tracefs_match(root, "*", "*", &names);
    FOR_EACH (name, &names)
        if (is_wanted(search, KIND_TRACEPOINT, *name))
            add(search, KIND_TRACEPOINT, *name, NULL, NULL);
    return NULL;
}

static struct error *add_markers(struct search *search, const char *path)
{
    AUTO(elf_file) file = NULL;
    TRY(elf_file_open(path, &file));
    SCOPED(usdt_markers) markers;
    usdt_markers_init(&markers, file);
    SCOPED(text_list) listed = {0};
    FOR_EACH (marker, &markers) {
        AUTO_FREE char *name = usdt_marker_event_name(marker);
        if (!is_wanted(search, KIND_MARKER, name) || text_list_contains(&listed, name))
            continue;
        text_list_add(&listed, name);
        AUTO_FREE char *description = text_format("A marker in %s", text_base_name(path));
        add(search, KIND_MARKER, name, description, *marker->arguments ? marker->arguments : NULL);
    }
    return markers.count ? NULL : error_new(ERROR_UNKNOWN_EVENT, "%s has none", path);
}

static bool has_all_operands(const struct metric *metric)
{
    for (size_t i = 0; i < metric->formula.operands.count; i++)
        if (!metric_operand_is_time(metric, i) && !is_supported(metric->formula.operands.items[i]))
            return false;
    return true;
}

static void add_metrics(struct search *search)
{
    SCOPED(metric_list) metrics = {0};
    metric_list_add_builtins(&metrics);
    FOR_EACH (metric, &metrics)
        if (is_wanted(search, KIND_METRIC, metric->name) && has_all_operands(metric))
            add(search, KIND_METRIC, metric->name, metric->definition->description,
                metric->definition->formula);
}

static void groups_of(const struct metric_definition *definition, struct text_list *groups)
{
    if (definition->groups)
        text_list_split(groups, definition->groups, ";");
}

/* A pattern also finds the members of the group that has just that name. */
static bool is_metric_wanted(const struct search *search, const struct metric_definition *definition)
{
    if (is_wanted(search, KIND_METRIC, definition->name) ||
        is_wanted(search, KIND_METRIC, definition->other_name))
        return true;
    SCOPED(text_list) groups = {0};
    groups_of(definition, &groups);
    FOR_EACH (group, &groups)
        FOR_EACH (pattern, &search->patterns)
            if (strcasecmp(*group, *pattern) == 0)
                return (search->kinds & BIT(KIND_METRIC)) != 0;
    return false;
}

static struct catalogue_entry *add_definition(struct search *search,
                                              const struct metric_definition *definition)
{
    struct catalogue_entry *entry =
        add(search, KIND_METRIC, definition->name, definition->description, definition->formula);
    entry->alias = text_copy(definition->other_name);
    entry->core_kind = text_copy(definition->core_kind);
    entry->groups = text_copy(definition->groups);
    entry->threshold = text_copy(definition->threshold);
    return entry;
}

static void add_topdown_metrics(struct search *search)
{
    SCOPED(dictionary) dictionary = {0};
    FOR_EACH (definition, dictionary_topdown(&dictionary))
        if (definition->groups && is_metric_wanted(search, definition))
            add_definition(search, definition);
}

static void add_table_metrics(struct search *search)
{
    FOR_EACH (definition, vendor_metrics())
        if (is_metric_wanted(search, definition))
            add_definition(search, definition)->is_from_table = true;
}

static void add_metric_groups(struct search *search)
{
    SCOPED(text_list) memberships = {0}; /* "GROUP;METRIC" */
    FOR_EACH (definition, vendor_metrics()) {
        SCOPED(text_list) groups = {0};
        groups_of(definition, &groups);
        FOR_EACH (group, &groups)
            if (is_wanted(search, KIND_METRIC_GROUP, *group))
                vector_push(&memberships, text_format("%s;%s", *group, definition->name));
    }
    text_list_sort(&memberships);
    for (size_t i = 0; i < memberships.count;) {
        AUTO_FREE char *prefix = memory_copy(memberships.items[i], strcspn(memberships.items[i], ";") + 1);
        SCOPED(text_list) members = {0};
        for (; i < memberships.count && text_after(memberships.items[i], prefix); i++) {
            const char *member = text_after(memberships.items[i], prefix);
            if (!members.count || !text_equal(*vector_last(&members), member))
                text_list_add(&members, member);
        }
        *strchr(prefix, ';') = '\0';
        AUTO_FREE char *description = text_format("%zu metric%s", members.count, plural(members.count));
        AUTO_FREE char *names = text_list_join(&members, ", ");
        add(search, KIND_METRIC_GROUP, prefix, description, names);
    }
}

/* Without a slash, a word could as well be a pattern. */
static char *binary_named(const char *word, bool wants_markers)
{
    struct stat status;
    if (strchr(word, '/'))
        return stat(word, &status) == 0 && S_ISREG(status.st_mode) ? text_copy(word) : NULL;
    char *library = wants_markers ? loader_find_library(word, NULL) : NULL;
    return library || !wants_markers ? library : loader_find_program(word);
}

static void take_word(struct search *search, const char *word)
{
    for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
        if (strcasecmp(word, catalogue_kinds[kind]) == 0 || strcasecmp(word, other_kind_names[kind]) == 0) {
            search->kinds |= 1U << kind;
            return;
        }
    }
    char *binary = binary_named(word, search->kinds & BIT(KIND_MARKER));
    if (!binary) {
        text_list_add(&search->patterns, word);
        return;
    }
    vector_push(&search->binaries, binary);
    search->kinds |= 1U << KIND_MARKER;
}

static void note_gap(struct notes *notes, const char *what, struct error *error)
{
    if (error)
        notes_add(notes, NOTE_NOT_LISTED, "No %s are listed: %s.%s%s", what, error->message,
                  error->hint ? " " : "", error->hint ? error->hint : "");
    succeeded(error);
}

void catalogue_init(struct catalogue *catalogue, char *const *words, struct notes *notes)
{
    *catalogue = (struct catalogue){0};
    SCOPED(search) search = {.catalogue = catalogue};
    for (; *words; words++)
        take_word(&search, *words);
    search.kinds = search.kinds ? search.kinds : ~0U;
    SCOPED(pmu_snapshot) snapshot;
    pmu_snapshot_init(&snapshot);
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);

    if (pmus.core_count) {
        add_named(&search, KIND_HARDWARE, PERF_TYPE_HARDWARE);
        add_caches(&search);
    } else if (search.kinds & (BIT(KIND_HARDWARE) | BIT(KIND_CACHE) | BIT(KIND_VENDOR))) {
        SCOPED(diagnosis) diagnosis = diagnose_missing_pmu();
        note_gap(notes, "hardware events", error_new(ERROR_UNSUPPORTED_EVENT, "%s", diagnosis.cause));
    }
    add_named(&search, KIND_SOFTWARE, PERF_TYPE_SOFTWARE);
    add_named(&search, KIND_TOOL, EVENT_TYPE_TOOL);
    FOR_EACH (pmu, &pmus)
        add_pmu_events(&search, pmu);
    if ((search.kinds & BIT(KIND_VENDOR)) && !add_table_events(&search) && pmus.core_count)
        note_gap(notes, "events of this model of CPU", libpfm_visit_events(add_libpfm_event, &search));
    if (search.kinds & BIT(KIND_TRACEPOINT))
        note_gap(notes, "tracepoints", add_tracepoints(&search));
    FOR_EACH (path, &search.binaries)
        note_gap(notes, "markers", add_markers(&search, *path));
    if (search.kinds == BIT(KIND_MARKER) && !search.binaries.count)
        notes_add(notes, NOTE_NOT_LISTED,
                  "Markers belong to a binary. Name one, as in 'cohort list sdt python3'.");
    add_metrics(&search);
    add_topdown_metrics(&search);
    if (pmus.core_count && (search.kinds & (BIT(KIND_METRIC) | BIT(KIND_METRIC_GROUP)))) {
        add_table_metrics(&search);
        add_metric_groups(&search);
    }
    if (!catalogue->count && search.patterns.count)
        notes_add(notes, NOTE_NO_MATCH, "Nothing that this machine has matches '%s'.",
                  search.patterns.items[0]);
}

void catalogue_deinit(struct catalogue *catalogue)
{
    FOR_EACH (entry, catalogue) {
        free(entry->name);
        free(entry->alias);
        free(entry->description);
        free(entry->definition);
        free(entry->limits);
        free(entry->core_kind);
        free(entry->groups);
        free(entry->threshold);
    }
    vector_deinit(catalogue);
}
