#include "perfdata/features/machine.h"

#include "perfdata/features/features.h"

/* A count, and so many pairs of name and value. */
static void take_capabilities(struct cursor *cursor, struct capability_list *list)
{
    for (u32 count = cursor_u32(cursor); count; count--) {
        const char *name = feature_take_text(cursor);
        const char *value = feature_take_text(cursor);
        if (cursor->overrun)
            return;
        vector_push(list, (struct capability){.pmu = "cpu", .name = name, .value = value});
    }
}

void feature_capabilities(const struct recording *recording, struct capability_list *list)
{
    struct cursor of_cpu = recording->features[FEATURE_CPU_PMU_CAPS];
    if (cursor_left(&of_cpu))
        take_capabilities(&of_cpu, list);

    struct cursor of_others = recording->features[FEATURE_PMU_CAPS];
    u32 pmu_count = cursor_left(&of_others) ? cursor_u32(&of_others) : 0;
    for (; pmu_count && !of_others.overrun; pmu_count--) {
        size_t first = list->count;
        take_capabilities(&of_others, list);
        const char *pmu = feature_take_text(&of_others);
        for (size_t i = first; i < list->count; i++)
            list->items[i].pmu = pmu;
    }
}

u32 feature_lbr_depth(const struct recording *recording)
{
    SCOPED(capability_list) capabilities = {0};
    feature_capabilities(recording, &capabilities);
    u32 smallest = 0;
    FOR_EACH (capability, &capabilities) {
        u32 depth = text_equal(capability->name, "branches") ? (u32)strtoul(capability->value, NULL, 10) : 0;
        if (depth && (!smallest || depth < smallest))
            smallest = depth;
    }
    return smallest;
}

bool feature_clock_reference(const struct recording *recording, struct clock_reference *reference)
{
    struct cursor cursor = recording->features[FEATURE_CLOCK_DATA];
    if (!cursor_left(&cursor) || cursor_u32(&cursor) != CLOCK_DATA_VERSION)
        return false;
    reference->clock = (i32)cursor_u32(&cursor);
    reference->date = cursor_u64(&cursor);
    reference->time = cursor_u64(&cursor);
    return !cursor.overrun && reference->date;
}
