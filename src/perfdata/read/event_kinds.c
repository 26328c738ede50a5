#include "perfdata/read/event_kinds.h"

#include "events/names.h"
#include "perfdata/features/features.h"

/* Intel's have these names only on a hybrid CPU. */
static bool is_kind_of_intel(const char *pmu)
{
    return text_after(pmu, "cpu_") != NULL;
}

/* Arm's have them on any CPU: armv8_cortex_a53, armv8_pmuv3_0, apple_icestorm_pmu. */
static bool is_core_pmu(const char *pmu)
{
    return is_kind_of_intel(pmu) || text_after(pmu, "armv") || text_after(pmu, "apple_");
}

/* The type of the PMU that a generic event is bound to; or 0. */
static u32 bound_type(const struct perf_event_attr *attr)
{
    bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    return is_generic ? (u32)(attr->config >> PERF_PMU_TYPE_SHIFT) : 0;
}

/* The caller frees it. */
static char *name_of_pmu(const struct recording *recording, u32 type)
{
    struct cursor mappings = recording->features[FEATURE_PMU_MAPPINGS];
    for (u32 count = cursor_u32(&mappings); count && !mappings.overrun; count--) {
        u32 own_type = cursor_u32(&mappings);
        const char *name = feature_take_text(&mappings);
        if (own_type == type && !mappings.overrun)
            return text_copy(name);
    }
    return text_format("pmu%u", type);
}

/* The core PMU that an event's name or attr gives, for the caller to free; or NULL. perf leaves it out of the
 * name of an event with terms, such as cycles/period=1000/. */
static char *core_pmu_of(const struct recording *recording, const struct event *event)
{
    if (event->core_kind)
        return text_copy(event->core_kind);
    if (strchr(event->name, '/') && is_core_pmu(event->name))
        return memory_copy(event->name, strcspn(event->name, "/"));
    u32 type = bound_type(&event->attr);
    return type ? name_of_pmu(recording, type) : NULL;
}

static bool has_several_kinds(const struct recording *recording)
{
    AUTO_FREE char *first = NULL;
    FOR_EACH (event, &recording->schema.list.events) {
        AUTO_FREE char *pmu = core_pmu_of(recording, event);
        if (pmu && first && !text_equal(pmu, first))
            return true;
        if (!first)
            first = TAKE(pmu);
    }
    return false;
}

static void put_kind_in_name(struct event *event)
{
    const char *after_kind = text_after(event->name, event->core_kind);
    if (after_kind && *after_kind == '/')
        return;
    AUTO_FREE char *base = event_base_name(event);
    AUTO_FREE char *old_name = TAKE(event->name);
    event->name = text_format("%s/%s/%s", event->core_kind, base, event_name_modifiers(old_name));
}

void recording_find_core_kinds(struct recording *recording)
{
    bool is_hybrid = has_several_kinds(recording);
    FOR_EACH (event, &recording->schema.list.events) {
        if (event->core_kind)
            continue;
        AUTO_FREE char *pmu = core_pmu_of(recording, event);
        if (!pmu || !(is_hybrid || is_kind_of_intel(pmu)))
            continue;
        event->core_kind = TAKE(pmu);
        put_kind_in_name(event);
    }
}
