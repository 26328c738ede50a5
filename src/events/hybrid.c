#include "events/hybrid.h"

#include "events/names.h"
#include "events/syntax/terms.h"

static bool is_for_any_core(const struct event *event)
{
    u32 type = event->attr.type;
    return !event->core_kind &&
           (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW);
}

static struct error *bind_event(struct event *event, const struct pmu_list *pmus, const struct pmu *pmu)
{
    if (event->core_kind || event_is_tool(event))
        return NULL;
    bool is_hardware = is_for_any_core(event);
    u32 type = event->attr.type;
    AUTO_FREE char *base = event_base_name(event);
    AUTO_FREE char *general =
        event_name_from_attr(&(struct perf_event_attr){.type = type, .config = event->attr.config});
    AUTO_FREE char *old_name = TAKE(event->name);
    event->name = text_format("%s/%s/%s", pmu->name, base, event_name_modifiers(old_name));
    event_set_pmu(event, pmus, pmu);
    if (!is_hardware)
        event->attr.type = type;
    if (!is_hardware || type == PERF_TYPE_RAW)
        return NULL;
    event->attr.config = 0;
    return event_apply_term(event, pmu, general, NULL);
}

static struct error *add_for_each_kind(struct event_list *split, const struct event_list *list, u32 group,
                                       const struct pmu_list *pmus)
{
    bool has_hardware = false, has_kind = false;
    FOR_EACH_MEMBER (event, list, group) {
        has_hardware |= is_for_any_core(event);
        has_kind |= event->core_kind != NULL;
    }
    if (!has_hardware && !has_kind) {
        event_list_copy_group(split, list, group);
        return NULL;
    }
    for (const struct pmu *pmu = pmus->items; pmu < pmus->items + pmus->core_count; pmu++) {
        SCOPED(event_list) own = {0};
        bool is_named = false;
        FOR_EACH_MEMBER (event, list, group) {
            if (event->core_kind && !text_equal(event->core_kind, pmu->name))
                continue;
            is_named |= event->core_kind != NULL;
            TRY(bind_event(event_list_add_leader(&own, event_copy(event)), pmus, pmu));
        }
        if (has_kind && !is_named)
            continue;
        event_list_join(&own, 0, (u32)own.events.count, list->groups.items[group].name);
        own.groups.items[0].modifiers = text_copy(list->groups.items[group].modifiers);
        event_list_copy_group(split, &own, 0);
    }
    return NULL;
}

struct error *event_list_split_by_core_kind(struct event_list *list, const struct pmu_list *pmus)
{
    if (pmus->core_count < 2)
        return NULL;
    SCOPED(event_list) split = {0};
    for (u32 group = 0; group < list->groups.count; group++)
        TRY(add_for_each_kind(&split, list, group, pmus));
    event_list_deinit(list);
    *list = TAKE(split);
    return NULL;
}
