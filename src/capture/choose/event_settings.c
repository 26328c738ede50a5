#include "capture/choose/event_settings.h"

#include "capture/choose/grouping.h"
#include "events/names.h"
#include "events/syntax/parser.h"
#include "events/tables/vendor.h"
#include "host/pmus.h"

void event_settings_deinit(struct event_settings *settings)
{
    request_list_deinit(&settings->requests);
    group_request_deinit(&settings->counters);
    metric_list_deinit(&settings->metrics);
    text_list_deinit(&settings->cgroups);
}

static const char *cgroup_for(const struct text_list *cgroups, size_t event)
{
    if (cgroups->count == 1)
        return cgroups->items[0];
    return event < cgroups->count ? cgroups->items[event] : "";
}

static struct error *assign_cgroups(struct request_list *requests, const struct text_list *cgroups)
{
    size_t count = request_list_event_count(requests);
    if (cgroups->count > MAX(count, 1))
        return error_new(ERROR_BAD_VALUE, "-G names %zu cgroups for %zu events", cgroups->count, count);
    size_t number = 0;
    FOR_EACH (group, requests) {
        const char *of_leader = cgroup_for(cgroups, number);
        FOR_EACH (member, group) {
            if (!text_equal(cgroup_for(cgroups, number), of_leader))
                return error_new(ERROR_BAD_VALUE, "-G gives %s another cgroup than the rest of its group",
                                 member->event.name);
            text_replace(&member->event.cgroup, of_leader);
            number++;
        }
    }
    return NULL;
}

static struct error *restrict_privilege(struct event_request *request, char modifier)
{
    const struct event *event = &request->event;
    /* It marks context switches, which happen only in the kernel, and measures no time on a CPU. */
    if (event->is_off_cpu)
        return NULL;
    bool excludes_the_other = modifier == 'u' ? event->attr.exclude_kernel : event->attr.exclude_user;
    if (request->has_privilege && !excludes_the_other)
        return error_new(ERROR_CONFLICTING_OPTIONS, "--all-%s contradicts the modifiers of %s",
                         modifier == 'u' ? "user" : "kernel", event->name);
    if (!request->has_privilege && !event_is_tool(event)) {
        event_request_restrict(request, modifier);
        request->has_privilege = true;
    }
    return NULL;
}

/* Moves the counters into the one group that there is, whose leader then reads them at each sample. */
static struct error *attach_counters(struct event_settings *settings)
{
    if (!settings->counters.count)
        return NULL;
    if (settings->requests.count != 1)
        return error_new(ERROR_NEEDS_OPTION, "--add-counter needs one event or group to sample with");
    struct group_request *group = &settings->requests.items[0];
    if (group->count + settings->counters.count > EVENT_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "--add-counter: that is past the limit of %d events", EVENT_LIMIT);
    FOR_EACH (counter, &settings->counters)
        text_replace(&counter->event.cgroup, group->items[0].event.cgroup);
    group_request_take_all(group, &settings->counters);
    group->items[0].reads_group = true;
    return NULL;
}

/* Thresholds are judged on counts alone, so sampling spends no counters on them. */
static struct error *resolve_metrics(struct event_settings *settings, bool is_for_sampling,
                                     struct notes *notes)
{
    struct metric_list *metrics = &settings->metrics;
    FOR_EACH_REQUEST (request, &settings->requests)
        vector_push(&metrics->dictionary.event_names, event_base_name(&request->event));
    metrics->dictionary.is_for_sampling = is_for_sampling;
    if (metrics->topdown.standing == TOPDOWN_ASKED && !settings->requests.count && !metrics->pending.count)
        metrics->topdown.standing = TOPDOWN_ALONE;
    TRY(metric_list_resolve(metrics, notes));
    if (!is_for_sampling && !settings->skips_thresholds)
        metric_list_add_for_thresholds(metrics);
    return NULL;
}

struct error *event_settings_group(struct event_settings *settings, const struct text_list *wishes,
                                   bool is_for_sampling, struct notes *notes)
{
    SCOPED(pmu_snapshot) snapshot;
    pmu_snapshot_init(&snapshot);
    struct request_list *requests = &settings->requests;
    if (settings->groups_all)
        request_list_join(requests);
    if (settings->cgroups.count > 1)
        TRY(assign_cgroups(requests, &settings->cgroups));
    /* Counters can serve a metric, so the planner sees them, unless it is to choose their leader. */
    if (requests->count)
        TRY(attach_counters(settings));
    TRY(resolve_metrics(settings, is_for_sampling, notes));
    struct grouping_settings grouping = {
        .metrics = &settings->metrics,
        .wishes = wishes,
        .is_for_sampling = is_for_sampling,
        .wants_one_group = settings->groups_all && settings->cgroups.count <= 1,
    };
    TRY(request_list_group(requests, &grouping, notes));
    vendor_notes(notes);
    metric_list_add_builtins(&settings->metrics);
    return attach_counters(settings);
}

struct error *event_settings_apply_to_all(struct event_settings *settings)
{
    if (settings->all_user && settings->all_kernel)
        return error_new(ERROR_CONFLICTING_OPTIONS, "--all-user and --all-kernel exclude each other");
    if (settings->cgroups.count == 1)
        TRY(assign_cgroups(&settings->requests, &settings->cgroups));
    if (settings->all_user || settings->all_kernel)
        FOR_EACH_REQUEST (request, &settings->requests)
            TRY(restrict_privilege(request, settings->all_user ? 'u' : 'k'));
    return NULL;
}

struct error *event_settings_finish_for_counting(struct event_settings *settings, u32 detail,
                                                 struct notes *notes)
{
    static const char usual_wishes[] = "cycles,instructions branches,branch-misses";
    static const char *const wishes_for_each_d[] = {
        "L1-dcache-loads,L1-dcache-load-misses LLC-loads,LLC-load-misses",
        "L1-icache-loads,L1-icache-load-misses dTLB-loads,dTLB-load-misses iTLB-loads,iTLB-load-misses",
        "L1-dcache-prefetches,L1-dcache-prefetch-misses",
    };
    SCOPED(text_list) wishes = {0};
    if (event_settings_are_empty(settings)) {
        TRY(request_list_parse(&settings->requests,
                               "task-clock,context-switches,cpu-migrations,page-faults"));
        text_list_split(&wishes, usual_wishes, " ");
    }
    for (size_t level = 0; level < MIN(detail, COUNT_OF(wishes_for_each_d)); level++)
        text_list_split(&wishes, wishes_for_each_d[level], " ");
    TRY(event_settings_group(settings, &wishes, false, notes));
    if (detail && settings->metrics.topdown.standing == TOPDOWN_ALONE)
        settings->metrics.topdown.standing = TOPDOWN_ASKED;
    return event_settings_apply_to_all(settings);
}
