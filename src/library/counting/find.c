/* Looking things up in a result by name. It uses only what cohort.h shows. */
#include "base/text.h"
#include "library/cohort.h"

#include <strings.h>

const struct cohort_region *cohort_find_region(const struct cohort_result *result, const char *name)
{
    for (size_t i = 0; result && name && i < result->region_count; i++)
        if (text_equal(result->regions[i]->name, name))
            return result->regions[i];
    return NULL;
}

/* An event gets the modifier u where the user may not measure the kernel: "cycles:u", "msr/tsc/u",
 * "mem:0x10:wu". */
static bool is_narrowed(const char *event, const char *name)
{
    size_t length = strlen(name);
    return strncasecmp(event, name, length) == 0 &&
           (text_equal(event + length, ":u") || (strpbrk(name, ":/") && text_equal(event + length, "u")));
}

const struct cohort_count *cohort_find_count(const struct cohort_region *region, const char *name)
{
    const struct cohort_count *narrowed = NULL;
    for (size_t i = 0; region && name && i < region->count_count; i++) {
        if (strcasecmp(region->counts[i]->name, name) == 0)
            return region->counts[i];
        if (!narrowed && is_narrowed(region->counts[i]->name, name))
            narrowed = region->counts[i];
    }
    return narrowed;
}

static u64 time_on_kind(const struct cohort_region *region, const char *core_kind)
{
    u64 time = 0;
    for (size_t i = 0; core_kind && i < region->count_count; i++) {
        const struct cohort_count *count = region->counts[i];
        if (count->core_kind && text_equal(count->core_kind, core_kind))
            time = MAX(time, count->enabled);
    }
    return time;
}

const struct cohort_metric *cohort_find_metric(const struct cohort_region *region, const char *name)
{
    const struct cohort_metric *best = NULL;
    for (size_t i = 0; region && name && i < region->metric_count; i++) {
        const struct cohort_metric *metric = region->metrics[i];
        if (strcasecmp(metric->name, name) == 0 &&
            (!best || time_on_kind(region, metric->core_kind) > time_on_kind(region, best->core_kind)))
            best = metric;
    }
    return best;
}
