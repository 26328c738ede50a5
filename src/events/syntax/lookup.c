#include "events/syntax/lookup.h"

#include "events/names.h"
#include "events/syntax/terms.h"
#include "events/syntax/vendor.h"
#include "host/tracefs.h"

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

static bool lookup_vendor_event(const char *name, struct group_request *found)
{
    struct event event = {.scale = 1};
    if (!vendor_event_find(name, &event.attr))
        return false;
    add_event(found, event);
    return true;
}

/* Several PMUs may have the name, as the memory controllers of one machine do. */
static bool lookup_alias(const struct pmu_list *pmus, const char *name, struct group_request *found)
{
    FOR_EACH (pmu, pmus) {
        AUTO_FREE char *alias = pmu_find_event(pmu, name);
        SCOPED(event) event = {.scale = 1};
        event_set_pmu(&event, pmus, pmu);
        if (!alias || !succeeded(event_apply_term(&event, pmu, alias, NULL)))
            continue;
        event.name = text_format("%s/%s/", pmu->name, alias);
        add_event(found, TAKE(event));
    }
    if (found->count == 1 && !found->items[0].event.core_kind)
        text_replace(&found->items[0].event.name, NULL);
    return found->count > 0;
}

bool lookup_event(struct lookup *lookup, const char *name, struct group_request *found)
{
    struct event_code code;
    if (event_code_find(name, &code)) {
        add_event(found, event_of_code(code.type, code.config));
        return true;
    }
    return lookup_alias(pmus_of(lookup), name, found) ||
           (pmus_of(lookup)->core_count && lookup_vendor_event(name, found));
}

const struct pmu *lookup_pmu(struct lookup *lookup, const char *name, struct group_request *found)
{
    const struct pmu *pmu = pmu_list_find(pmus_of(lookup), name);
    if (pmu)
        event_set_pmu(add_event(found, event_of_code(pmu->type, 0)), &lookup->pmus, pmu);
    return pmu;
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
    if (error && pmus_of(lookup)->core_count && lookup_vendor_event(both, found))
        return NULL;
    return TAKE(error);
}

struct error *lookup_refuse(struct lookup *lookup, const char *name, bool may_be_pmu)
{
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
    return error_hint(error_suggest(error, name, &known), "'cohort list' shows the events of this machine.");
}
