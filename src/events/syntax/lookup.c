#include "events/syntax/lookup.h"

#include "base/features.h"
#include "events/names.h"
#include "events/syntax/libpfm.h"
#include "events/syntax/sampling_terms.h"
#include "events/syntax/table_events.h"
#include "events/syntax/terms.h"
#include "host/tracing/tracefs.h"

#include <strings.h>

void lookup_deinit(struct lookup *lookup)
{
    pmu_list_deinit(&lookup->pmus);
}

static const struct pmu_list *pmus_of(struct lookup *lookup)
{
    if (!lookup->has_pmus)
        pmu_list_init(&lookup->pmus);
    lookup->has_pmus = true;
    return &lookup->pmus;
}

static struct event *add_event(struct group_request *found, struct event event)
{
    return &vector_push(found, (struct event_request){.event = event})->event;
}

static struct event event_of_code(u32 type, u64 config)
{
    return (struct event){.attr = {.type = type, .config = config}, .scale = 1};
}

/* The kinds of core have different encodings, so each gets its own, or none. */
static bool lookup_libpfm_event(const struct pmu_list *pmus, const char *name, struct group_request *found)
{
    FOR_EACH (pmu, pmus) {
        struct event event = {.scale = 1};
        bool is_hybrid = pmus->core_count > 1;
        if (!pmu->is_core || !libpfm_find_event(name, is_hybrid ? pmu->name : NULL, &event.attr))
            continue;
        if (is_hybrid) {
            event_set_pmu(&event, pmus, pmu);
            event.name = text_format("%s/%s/", pmu->name, name);
        }
        add_event(found, event);
    }
    return found->count > 0;
}

/* Makes events of one uncore PMU's instances count as one, under the name that the user gave. */
static void join_instances(const struct pmu_list *pmus, struct group_request *found)
{
    for (size_t i = 0; i < found->count; i++) {
        struct event *event = &found->items[i].event;
        text_replace(&event->name, NULL);
        if (found->count > 1)
            text_replace(&event->instance, pmu_list_find_type(pmus, event->attr.type)->name);
        event->adds_to_earlier = i > 0;
    }
}

/* Several PMUs may have the name: the kinds of core, or the memory controllers of one machine. */
static bool lookup_alias(const struct pmu_list *pmus, const char *name, struct group_request *found)
{
    const struct pmu *first = NULL;
    bool are_all_alike = true;
    FOR_EACH (pmu, pmus) {
        AUTO_FREE char *alias = pmu_find_event(pmu, name);
        if (!alias)
            continue;
        SCOPED(event) event = {.scale = 1};
        event_set_pmu(&event, pmus, pmu);
        if (!succeeded(event_apply_term(&event, pmu, alias, NULL)))
            continue;
        event.name = text_format("%s/%s/", pmu->name, alias);
        if (!first)
            first = pmu;
        are_all_alike &= !event.core_kind && pmus_are_alike(first, pmu);
        add_event(found, TAKE(event));
    }
    if (are_all_alike)
        join_instances(pmus, found);
    return found->count > 0;
}

static struct error *add_table_event(const struct pmu_list *pmus, const struct vendor_event *vendor,
                                     const char *name, struct group_request *found)
{
    FOR_EACH (type, &vendor->pmu_types) {
        const struct pmu *pmu = pmu_list_find_type(pmus, *type);
        if (!pmu)
            continue;
        struct event *event = add_event(found, event_of_code(pmu->type, 0));
        event_set_pmu(event, pmus, pmu);
        if (event->core_kind)
            event->name = text_format("%s/%s/", pmu->name, name);
        TRY(request_apply_table_event(vector_last(found), pmu, &vendor->event));
    }
    return NULL;
}

static struct error *lookup_table_event(const struct pmu_list *pmus, const char *name,
                                        struct group_request *found)
{
    SCOPED(vendor_events) events = {0};
    vendor_find_events(name, &events);
    if (!events.count)
        return NULL;
    FOR_EACH (event, &events)
        TRY(add_table_event(pmus, event, name, found));
    if (!found->count)
        return table_event_refuse_missing_pmu(&events.items[0].event);
    if (events.items[0].event.unit_pmus)
        join_instances(pmus, found);
    return NULL;
}

/* Names that only the kernel gives, and that cohort tries on any machine. No table is read for them. */
static bool is_name_of_kernel(const char *name)
{
    return strcasecmp(name, "slots") == 0 || text_after(name, "topdown-") || text_after(name, "mem-");
}

struct error *lookup_event(struct lookup *lookup, const char *name, struct group_request *found)
{
    struct event_code code;
    if (event_code_find(name, &code)) {
        add_event(found, event_of_code(code.type, code.config));
        return NULL;
    }
    const char *kernel_name = kernel_name_of_topdown_event(name);
    if (lookup_alias(pmus_of(lookup), kernel_name ? kernel_name : name, found) || is_name_of_kernel(name))
        return NULL;
    TRY(lookup_table_event(pmus_of(lookup), name, found));
    if (!found->count)
        lookup_libpfm_event(pmus_of(lookup), name, found);
    return NULL;
}

struct error *lookup_apply_term(struct lookup *lookup, struct event_request *request, const struct pmu *pmu,
                                const char *term, const char *value)
{
    if (is_sampling_term(term) && !(pmu && pmu_encodes_term(pmu, term)))
        return request_apply_sampling_term(request, term, value);
    const char *kernel_name = kernel_name_of_topdown_event(term);
    AUTO(error) error = event_apply_term(&request->event, pmu, kernel_name ? kernel_name : term, value);
    if (!error || error->code != ERROR_UNKNOWN_TERM || !pmu || value || is_name_of_kernel(term))
        return TAKE(error);
    SCOPED(vendor_events) events = {0};
    vendor_find_events(term, &events);
    FOR_EACH (event, &events)
        if (id_list_contains(&event->pmu_types, pmu->type))
            return request_apply_table_event(request, pmu, &event->event);
    if (events.count) {
        const struct vendor_event *other = &events.items[0];
        if (!other->pmu_types.count)
            return table_event_refuse_missing_pmu(&other->event);
        const struct pmu *owner = pmu_list_find_type(pmus_of(lookup), other->pmu_types.items[0]);
        return error_new(ERROR_UNKNOWN_TERM, "%s is an event of %s, and not of %s", other->event.name,
                         owner ? owner->name : "another PMU", pmu->name);
    }
    struct perf_event_attr attr = {0};
    if (!pmu->is_core || !libpfm_find_event(term, request->event.core_kind, &attr))
        return error_about(TAKE(error), term);
    request->event.attr.config |= attr.config;
    request->event.attr.config1 |= attr.config1;
    request->event.attr.config2 |= attr.config2;
    return NULL;
}

bool lookup_pmu(struct lookup *lookup, const char *name, struct group_request *found)
{
    const struct pmu_list *pmus = pmus_of(lookup);
    const struct pmu *named = pmu_list_find(pmus, name);
    FOR_EACH (pmu, pmus)
        if (named ? pmu == named : pmu_is_instance_of(pmu, name))
            event_set_pmu(add_event(found, event_of_code(pmu->type, 0)), pmus, pmu);
    join_instances(pmus, found);
    return found->count > 0;
}

const struct pmu *lookup_pmu_of(const struct lookup *lookup, const struct event *event)
{
    return pmu_list_find_type(&lookup->pmus, event->attr.type);
}

static struct error *lookup_tracepoints(const char *system, const char *event, const char *both,
                                        struct group_request *found)
{
    AUTO_FREE char *root = NULL;
    TRY(error_wrap(tracefs_find(&root), "cannot find the tracepoint %s", both));
    SCOPED(text_list) names = {0};
    tracefs_match(root, system, event, &names);
    if (!names.count) {
        tracefs_match(root, "*", "*", &names);
        return error_suggest(error_new(ERROR_UNKNOWN_EVENT, "no tracepoint matches '%s'", both), both,
                             &names);
    }
    FOR_EACH (name, &names) {
        u64 id;
        TRY(tracefs_id(root, *name, &id));
        struct event *added = add_event(found, event_of_code(PERF_TYPE_TRACEPOINT, id));
        added->name = text_copy(*name);
        added->tracepoint = text_copy(*name);
    }
    return NULL;
}

struct error *lookup_two_part_event(struct lookup *lookup, const char *first, const char *second,
                                    struct group_request *found)
{
    AUTO_FREE char *both = text_format("%s:%s", first, second);
    AUTO(error) error = lookup_tracepoints(first, second, both, found);
    if (error && lookup_libpfm_event(pmus_of(lookup), both, found))
        return NULL;
    return TAKE(error);
}

/* Names that other CPUs have in sysfs, and what comes nearest to each here, best first. */
static const struct {
    const char *name;
    const char *where;
    const char *nearest;
} foreign_events[] = {
    {"slots", "Intel's larger cores from Ice Lake on",
     "topdown-total-slots stall_slot cpu-cycles cpu_cycles"},
    {"topdown-retiring", "Intel's cores from Ice Lake on",
     "topdown-slots-retired op_retired instructions inst_retired"},
    {"topdown-bad-spec", "Intel's cores from Ice Lake on",
     "topdown-recovery-bubbles branch-misses br_mis_pred"},
    {"topdown-fe-bound", "Intel's cores from Ice Lake on",
     "topdown-fetch-bubbles stalled-cycles-frontend stall_frontend"},
    {"topdown-be-bound", "Intel's cores from Ice Lake on",
     "stalled-cycles-backend stall_backend cache-misses"},
    {"topdown-heavy-ops", "Intel's larger cores from Sapphire Rapids on", "topdown-retiring instructions"},
    {"topdown-br-mispredict", "Intel's larger cores from Sapphire Rapids on",
     "topdown-bad-spec branch-misses"},
    {"topdown-fetch-lat", "Intel's larger cores from Sapphire Rapids on",
     "topdown-fe-bound stalled-cycles-frontend"},
    {"topdown-mem-bound", "Intel's larger cores from Sapphire Rapids on", "topdown-be-bound cache-misses"},
    {"mem-loads", "Intel's cores with precise sampling", "ibs_op// arm_spe_0// cache-misses"},
    {"mem-stores", "Intel's cores with precise sampling", "ibs_op// arm_spe_0// cache-references"},
    {"mem-loads-aux", "Intel's larger cores from Sapphire Rapids on", "mem-loads ibs_op//"},
};

static bool is_in_sysfs(const struct pmu_list *pmus, const char *name)
{
    FOR_EACH (pmu, pmus) {
        const char *rest = text_after(name, pmu->name);
        bool is_the_pmu = rest && text_equal(rest, "//");
        if (is_the_pmu || (pmu->is_core && pmu_has_event(pmu, name)))
            return true;
    }
    return false;
}

/* NULL unless some other CPU is known to have the event. */
static struct error *refuse_foreign_event(const struct pmu_list *pmus, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(foreign_events); i++) {
        if (strcasecmp(name, foreign_events[i].name) != 0)
            continue;
        struct error *error =
            error_new(ERROR_UNKNOWN_EVENT, "this machine has no event '%s', which exists on %s", name,
                      foreign_events[i].where);
        SCOPED(text_list) candidates = {0};
        text_list_split(&candidates, foreign_events[i].nearest, " ");
        FOR_EACH (candidate, &candidates)
            if (is_in_sysfs(pmus, *candidate))
                return error_hint(error, "The nearest that it has is %s.", *candidate);
        return error_hint(error, "'cohort list' shows the events that it has.");
    }
    return NULL;
}

struct error *lookup_refuse(struct lookup *lookup, const char *name, bool may_be_pmu)
{
    TRY(refuse_foreign_event(pmus_of(lookup), name));
    SCOPED(text_list) known = {0};
    for (const struct named_event *row = named_events; row->name; row++) {
        text_list_add(&known, row->name);
        if (row->alias)
            text_list_add(&known, row->alias);
    }
    cache_event_names(&known);
    FOR_EACH (pmu, pmus_of(lookup)) {
        pmu_list_names(pmu, "events", &known);
        if (may_be_pmu)
            text_list_add(&known, pmu->name);
    }
    struct error *error =
        error_new(ERROR_UNKNOWN_EVENT, "there is no %s '%s'", may_be_pmu ? "PMU or event" : "event", name);
    error = error_hint(error_suggest(error, name, &known), "'cohort list' shows the events of this machine.");
    AUTO(error) no_libpfm = optional_part_require(OPTIONAL_LIBPFM);
    if (no_libpfm)
        error = error_hint(error, "It may be an event of this CPU, but %s.", no_libpfm->message);
    return error_about(error, name);
}
