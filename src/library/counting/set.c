#include "library/counting/set.h"

#include "events/metrics/operands.h"
#include "events/tables/vendor.h"

static void cohort_set_destroy(struct cohort_set *set)
{
    tally_group_deinit(&set->tallies);
    region_pool_cleanup(&set->tallies.pool);
    region_meter_deinit(&set->meter);
    plan_deinit(&set->plan);
    event_settings_deinit(&set->settings);
    absent_metrics_deinit(&set->absent);
    notes_deinit(&set->notes);
    free(set);
}

DEFINE_AUTO(cohort_set)

/* Reading the clock costs about a tenth as much as a system call, so it is read only for those who want it.
 */
static bool needs_wall_time(const struct cohort_set *set)
{
    FOR_EACH (event, &set->plan.events.events)
        if (event_is_tool(event))
            return true;
    FOR_EACH (metric, &set->settings.metrics)
        for (size_t i = 0; metric->is_requested && i < metric->formula.operands.count; i++)
            if (metric_operand_is_time(metric, i))
                return true;
    return false;
}

struct creation {
    const char *list;
    struct cohort_set **set;
};

static struct error *create_set(void *argument)
{
    struct creation *creation = argument;
    AUTO(cohort_set) set = NEW(struct cohort_set);
    TRY(vendor_explain_unknown(
        event_settings_add_list(&set->settings, creation->list, &set->absent, &set->notes)));
    if (event_settings_are_empty(&set->settings))
        set->settings.metrics.topdown.standing = TOPDOWN_IF_FREE;
    TRY(event_settings_finish_for_counting(&set->settings, 0, &set->notes));
    TRY(plan_init_for_regions(&set->plan, &set->settings.requests, &set->notes));
    TRY(counter_layout_init(&set->layout, &set->plan, 0, needs_wall_time(set)));
    TRY(region_meter_init(&set->meter, &set->layout, &set->plan, 0));
    plan_close_trial(&set->plan);
    set->tallies = (struct tally_group){.layout = &set->layout, .pool = region_pool_create()};
    tally_group_register(&set->tallies);
    *creation->set = TAKE(set);
    return NULL;
}

struct cohort_error *cohort_set_create(const char *list, struct cohort_set **set)
{
    if (!set)
        return public_error_of_no_place();
    *set = NULL;
    return run_locked(create_set, &(struct creation){list ? list : "", set});
}

static struct error *free_set(void *set)
{
    cohort_set_destroy(set);
    return NULL;
}

void cohort_set_free(struct cohort_set *set)
{
    if (set)
        cohort_error_free(run_locked(free_set, set));
}
