#include "capture/choose/rearranging.h"

#include "base/containers/string_table.h"
#include "capture/choose/grouping.h"
#include "capture/plan/pmu_rules.h"
#include "events/syntax/parser.h"
#include "host/cgroups.h"
#include "host/pmus.h"

static bool is_only_for_metrics(const struct group_request *group)
{
    bool serves_metric = false;
    FOR_EACH (member, group) {
        if (!member->is_for_metric && !member->only_counts)
            return false;
        serves_metric |= member->is_for_metric;
    }
    return serves_metric;
}

static void replace_requests(struct event_settings *settings, struct request_list *requests)
{
    request_list_deinit(&settings->requests);
    settings->requests = TAKE(*requests);
}

static struct error *add_groups_of_metric(struct request_list *requests, const struct metric_list *metrics,
                                          struct metric *metric, struct notes *notes)
{
    /* It only borrows the one metric. */
    struct metric_list alone = *metrics;
    alone.items = metric;
    alone.count = 1;
    SCOPED(request_list) own = {0};
    struct grouping_settings grouping = {.metrics = &alone, .wishes = &(struct text_list){0}};
    TRY(request_list_group(&own, &grouping, notes));
    FOR_EACH (group, &own)
        vector_push(requests, group_request_copy(group));
    return NULL;
}

struct error *events_unmerge_metrics(struct event_settings *settings, struct notes *notes)
{
    SCOPED(pmu_snapshot) snapshot;
    pmu_snapshot_init(&snapshot);
    SCOPED(request_list) requests = {0};
    FOR_EACH (group, &settings->requests)
        if (!is_only_for_metrics(group))
            vector_push(&requests, group_request_copy(group));
    FOR_EACH (metric, &settings->metrics)
        if (metric->is_requested)
            TRY(add_groups_of_metric(&requests, &settings->metrics, metric, notes));
    replace_requests(settings, &requests);
    return event_settings_apply_to_all(settings);
}

void events_ungroup_metrics(struct event_settings *settings)
{
    SCOPED(request_list) requests = {0};
    FOR_EACH (group, &settings->requests) {
        if (!is_only_for_metrics(group) || group_request_sole_counter(group)) {
            vector_push(&requests, group_request_copy(group));
            continue;
        }
        FOR_EACH (member, group)
            request_list_add_plain(&requests, event_request_copy(member));
    }
    replace_requests(settings, &requests);
}

static struct error *find_core_kind(const char *kind, char **name)
{
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    SCOPED(text_list) kinds = {0};
    FOR_EACH (pmu, &pmus)
        if (pmu->is_core)
            text_list_add(&kinds, pmu->name);
    *name = text_list_contains(&kinds, kind) ? text_copy(kind) : text_format("cpu_%s", kind);
    if (text_list_contains(&kinds, *name))
        return NULL;
    struct error *error = error_new(ERROR_BAD_VALUE, "this machine has no kind of core called %s", kind);
    AUTO_FREE char *all = text_list_join(&kinds, ", ");
    return kinds.count ? error_hint(error, "It has %s.", all) : error;
}

static bool is_other_kind(const char *kind, const char *wanted)
{
    return kind && !text_equal(kind, wanted);
}

struct error *events_keep_core_kind(struct event_settings *settings, const char *kind)
{
    AUTO_FREE char *name = NULL;
    TRY(find_core_kind(kind, &name));
    SCOPED(request_list) requests = {0};
    FOR_EACH (group, &settings->requests)
        if (!is_other_kind(group->items[0].event.core_kind, name))
            vector_push(&requests, group_request_copy(group));
    if (!requests.count && settings->requests.count)
        return error_new(ERROR_CONFLICTING_OPTIONS, "none of the events is for %s", name);
    replace_requests(settings, &requests);
    FOR_EACH (metric, &settings->metrics)
        if (is_other_kind(metric->core_kind, name))
            metric->is_requested = false;
    return NULL;
}

struct error *events_repeat_for_cgroups(struct event_settings *settings, const struct text_list *patterns)
{
    SCOPED(text_list) names = {0};
    FOR_EACH (pattern, patterns)
        TRY(cgroups_add_matching(&names, *pattern));
    SCOPED(string_table) cgroups = {0};
    FOR_EACH (name, &names)
        string_table_intern(&cgroups, *name);
    size_t events = request_list_event_count(&settings->requests);
    if (events * cgroups.count > EVENT_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "%zu events in each of %zu cgroups are past the limit of %d",
                         events, (size_t)cgroups.count, EVENT_LIMIT);

    SCOPED(request_list) requests = {0};
    for (u32 cgroup = 0; cgroup < cgroups.count; cgroup++) {
        FOR_EACH (group, &settings->requests) {
            struct group_request *copy = vector_push(&requests, group_request_copy(group));
            FOR_EACH (member, copy)
                text_replace(&member->event.cgroup, string_table_text(&cgroups, cgroup));
        }
    }
    replace_requests(settings, &requests);
    return NULL;
}
