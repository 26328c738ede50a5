#include "commands/options/events.h"

#include "events/names.h"
#include "events/syntax/parser.h"

static struct error *add_events(const struct option *option, void *field, const char *value)
{
    struct event_request *request = field;
    request->last_option_start = request->events.events.count;
    return event_list_parse(&request->events, value);
}

static bool is_event_list(const char *word)
{
    SCOPED(event_list) events = {0};
    return word[0] != '-' && (strchr(word, ',') || succeeded(event_list_parse_group(&events, word)));
}

static struct error *add_group(const struct option *option, void *field, const char *value)
{
    struct event_request *request = field;
    request->groups_all |= !value;
    if (!value)
        return NULL;
    request->last_option_start = request->events.events.count;
    return event_list_parse_group(&request->events, value);
}

static struct error *add_filter(const struct option *option, void *field, const char *value)
{
    struct event_request *request = field;
    bool has_tracepoint = false;
    for (size_t i = request->last_option_start; i < request->events.events.count; i++) {
        struct event *event = &request->events.events.items[i];
        if (event->attr.type != PERF_TYPE_TRACEPOINT)
            continue;
        AUTO_FREE char *earlier = TAKE(event->filter);
        event->filter = earlier ? text_format("(%s) && (%s)", earlier, value) : text_copy(value);
        has_tracepoint = true;
    }
    return has_tracepoint ? NULL : error_new(ERROR_NEEDS_OPTION, "it must follow the -e of a tracepoint");
}

static struct error *add_cgroups(const struct option *option, void *field, const char *value)
{
    AUTO_FREE char *copy = text_copy(value);
    for (char *rest = copy; rest;)
        text_list_add(field, text_trim(strsep(&rest, ",")));
    return NULL;
}

struct error *option_add_metric(const struct option *option, void *field, const char *value)
{
    return metric_list_add(field, value);
}

const struct option event_options[] = {
    OPTION_HEADING("Events"),
    OPTION_WITH('e', "event", "EVENTS", struct event_request, events,
                "Events such as cycles:u, sched:sched_switch or mem:0x4010:w; {a,b} is a group",
                .set = add_events),
    OPTION_WITH(0, "group", "EVENTS", struct event_request, events,
                "Measure these events together, as -e '{EVENTS}' does; with no list, all the events",
                .set = add_group, .claims = is_event_list),
    METRIC_OPTION('M', struct event_request, metrics),
    OPTION_WITH(0, "filter", "FILTER", struct event_request, events,
                "Let through only what matches, for the tracepoints just named", .set = add_filter),
    OPTION(0, "all-user", NULL, struct event_request, all_user,
           "Measure user space only, as :u on every event does"),
    OPTION(0, "all-kernel", NULL, struct event_request, all_kernel,
           "Measure the kernel only, as :k on every event does"),
    OPTION_END,
};

const struct option cgroup_options[] = {
    OPTION_WITH('G', "cgroup", "CGROUPS", struct event_request, cgroups,
                "Measure a cgroup on all CPUs: one for all events, or one for each in order",
                .set = add_cgroups),
    OPTION_END,
};

void event_request_deinit(struct event_request *request)
{
    event_list_deinit(&request->events);
    event_list_deinit(&request->counters);
    metric_list_deinit(&request->metrics);
    text_list_deinit(&request->cgroups);
}

static struct error *assign_cgroups(struct event_list *list, const struct text_list *cgroups)
{
    if (cgroups->count > MAX(list->events.count, 1))
        return error_new(ERROR_BAD_VALUE, "-G names %zu cgroups for %zu events", cgroups->count,
                         list->events.count);
    for (size_t i = 0; i < list->events.count; i++) {
        struct event *event = &list->events.items[i];
        const char *name = cgroups->count == 1  ? cgroups->items[0]
                           : i < cgroups->count ? cgroups->items[i]
                                                : "";
        if (event->member && !text_equal(name, event[-1].cgroup ? event[-1].cgroup : ""))
            return error_new(ERROR_BAD_VALUE, "-G gives %s another cgroup than the rest of its group",
                             event->name);
        text_replace(&event->cgroup, name);
    }
    return NULL;
}

static struct error *restrict_privilege(struct event_list *list, char modifier)
{
    FOR_EACH (event, &list->events) {
        /* It marks context switches, which happen only in the kernel, and measures no time on a CPU. */
        if (event->is_off_cpu)
            continue;
        if (event->has_privilege &&
            !(modifier == 'u' ? event->attr.exclude_kernel : event->attr.exclude_user))
            return error_new(ERROR_CONFLICTING_OPTIONS, "--all-%s contradicts the modifiers of %s",
                             modifier == 'u' ? "user" : "kernel", event->name);
        if (event->has_privilege || event_is_tool(event))
            continue;
        AUTO_FREE char *old_name = TAKE(event->name);
        event->name = event_name_with_modifier(old_name, modifier);
        event->attr.exclude_user = modifier != 'u';
        event->attr.exclude_kernel = modifier != 'k';
        event->attr.exclude_hv = event->has_privilege = true;
    }
    return NULL;
}

/* Moves the counters into the one group that there is, whose leader then reads them at each sample. */
static struct error *attach_counters(struct event_request *request)
{
    struct event_list *events = &request->events;
    if (!request->counters.events.count)
        return NULL;
    if (events->groups.count != 1)
        return error_new(ERROR_NEEDS_OPTION, "--add-counter needs one event or group to sample with");
    if (events->events.count + request->counters.events.count > EVENT_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "--add-counter: that is past the limit of %d events", EVENT_LIMIT);
    SCOPED(event_list) counters = TAKE(request->counters);
    FOR_EACH (counter, &counters.events) {
        text_replace(&counter->cgroup, events->events.items[0].cgroup);
        event_list_add_member(events, TAKE(*counter));
    }
    events->events.items[0].reads_group = true;
    return NULL;
}

struct error *event_request_plan(struct event_request *request, const struct text_list *wishes,
                                 bool is_for_sampling, struct notes *notes)
{
    struct event_list *events = &request->events;
    bool has_written_events = events->events.count > 0;
    if (request->groups_all && has_written_events)
        event_list_join(events, 0, (u32)events->events.count, NULL);
    if (request->cgroups.count > 1)
        TRY(assign_cgroups(events, &request->cgroups));
    /* Counters can serve a metric, so the planner sees them, unless it is to choose their leader. */
    if (has_written_events)
        TRY(attach_counters(request));
    struct plan_request plan = {
        .metrics = &request->metrics,
        .wishes = wishes,
        .is_for_sampling = is_for_sampling,
        .wants_one_group = request->groups_all && request->cgroups.count <= 1,
    };
    TRY(plan_events(events, &plan, notes));
    metric_list_add_builtins(&request->metrics);
    return attach_counters(request);
}

struct error *event_request_apply_to_all(struct event_request *request)
{
    if (request->all_user && request->all_kernel)
        return error_new(ERROR_CONFLICTING_OPTIONS, "--all-user and --all-kernel exclude each other");
    if (request->cgroups.count == 1)
        TRY(assign_cgroups(&request->events, &request->cgroups));
    if (request->all_user || request->all_kernel)
        TRY(restrict_privilege(&request->events, request->all_user ? 'u' : 'k'));
    return NULL;
}

struct error *event_request_finish_for_counting(struct event_request *request, u32 detail,
                                                struct notes *notes)
{
    static const char *const wishes_by_detail[] = {
        "cycles,instructions branches,branch-misses",
        "L1-dcache-loads,L1-dcache-load-misses LLC-loads,LLC-load-misses",
        "L1-icache-loads,L1-icache-load-misses dTLB-loads,dTLB-load-misses iTLB-loads,iTLB-load-misses",
        "L1-dcache-prefetches,L1-dcache-prefetch-misses",
    };
    bool wants_defaults = event_request_is_empty(request);
    if (wants_defaults)
        TRY(event_list_parse(&request->events, "task-clock,context-switches,cpu-migrations,page-faults"));
    SCOPED(text_list) wishes = {0};
    for (size_t level = !wants_defaults; level <= detail && level < COUNT_OF(wishes_by_detail); level++)
        text_list_split(&wishes, wishes_by_detail[level], " ");
    TRY(event_request_plan(request, &wishes, false, notes));
    return event_request_apply_to_all(request);
}
