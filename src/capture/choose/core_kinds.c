#include "capture/choose/core_kinds.h"

#include "events/names.h"
#include "events/syntax/terms.h"

static bool is_for_any_core(const struct event *event)
{
    u32 type = event->attr.type;
    return !event->core_kind &&
           (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW);
}

static void name_for_kind(struct event *event, const struct pmu *pmu)
{
    AUTO_FREE char *base = event_base_name(event);
    AUTO_FREE char *old_name = TAKE(event->name);
    event->name = text_format("%s/%s/%s", pmu->name, base, event_name_modifiers(old_name));
}

/* A software event keeps its type, and takes only the kind's CPUs. */
static struct error *bind_to_kind(struct event *event, const struct pmu_list *pmus, const struct pmu *pmu)
{
    if (event->core_kind || event_is_tool(event))
        return NULL;
    struct perf_event_attr general = {.type = event->attr.type, .config = event->attr.config};
    bool is_hardware = is_for_any_core(event);
    name_for_kind(event, pmu);
    event_set_pmu(event, pmus, pmu);
    if (!is_hardware)
        event->attr.type = general.type;
    if (!is_hardware || general.type == PERF_TYPE_RAW)
        return NULL;
    AUTO_FREE char *general_name = event_name_from_attr(&general);
    event->attr.config = 0;
    return event_apply_term(event, pmu, general_name, NULL);
}

bool group_request_names_kind(const struct group_request *group, const char *kind)
{
    FOR_EACH (member, group)
        if (member->event.core_kind && text_equal(member->event.core_kind, kind))
            return true;
    return false;
}

/* The members that one kind of core can count. */
static struct error *add_for_kind(struct request_list *split, const struct group_request *group,
                                  const struct pmu_list *pmus, const struct pmu *pmu)
{
    struct group_request *own = vector_push(split, group_request_like(group));
    FOR_EACH (member, group) {
        const char *kind = member->event.core_kind;
        if (!kind || text_equal(kind, pmu->name))
            TRY(bind_to_kind(&vector_push(own, event_request_copy(member))->event, pmus, pmu));
    }
    return NULL;
}

/* A group that names some kinds is for those alone. */
static struct error *add_for_each_kind(struct request_list *split, const struct group_request *group,
                                       const struct pmu_list *pmus)
{
    bool has_hardware = false;
    bool names_any_kind = false;
    FOR_EACH (member, group) {
        has_hardware |= is_for_any_core(&member->event);
        names_any_kind |= member->event.core_kind != NULL;
    }
    if (!has_hardware && !names_any_kind) {
        vector_push(split, group_request_copy(group));
        return NULL;
    }
    FOR_EACH (pmu, pmus)
        if (pmu->is_core && (!names_any_kind || group_request_names_kind(group, pmu->name)))
            TRY(add_for_kind(split, group, pmus, pmu));
    return NULL;
}

struct error *request_list_split_by_core_kind(struct request_list *list, const struct pmu_list *pmus)
{
    if (pmus->core_count < 2)
        return NULL;
    SCOPED(request_list) split = {0};
    FOR_EACH (group, list)
        TRY(add_for_each_kind(&split, group, pmus));
    request_list_deinit(list);
    *list = TAKE(split);
    return NULL;
}
