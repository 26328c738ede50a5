#include "capture/calls/quantities.h"

#include "capture/plan/capabilities.h"
#include "capture/plan/pmu_rules.h"
#include "events/identity.h"
#include "events/kinds.h"
#include "events/syntax/parser.h"

bool event_is_page_fault(const struct event *event)
{
    u64 config = event->attr.config;
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           (config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN);
}

static bool is_counter(const struct event *event)
{
    return event_needs_counter(event) || event_is_clock(&event->attr);
}

static struct error *check_event(const struct event_request *request)
{
    const struct event *event = &request->event;
    if (event_is_tool(event) || event_is_uncore(event) || event_is_placeholder(event))
        return error_new(ERROR_UNSUPPORTED_EVENT,
                         "%s belongs to no thread, so it cannot be measured for a call", event->name);
    if (event->attr.sample_period || event->attr.precise_ip || request->reads_group)
        return error_new(ERROR_NO_EFFECT, "%s says how to sample, but calls are counted exactly",
                         event->name);
    return NULL;
}

/* A software event is the same on every kind of core. */
static struct event_request as_measured(const struct event_request *request)
{
    struct event_request copy = event_request_copy(request);
    struct event *event = &copy.event;
    if (event->core_kind && !event_needs_counter(event)) {
        AUTO_FREE char *name = event_name_without_kind(event);
        text_replace(&event->name, name);
        text_replace(&event->core_kind, NULL);
        id_list_deinit(&event->cpus);
    }
    copy.is_weak = false;
    return copy;
}

static void add_once(struct group_request *group, struct event_request request)
{
    FOR_EACH (member, group) {
        if (text_equal(member->event.name, request.event.name)) {
            event_deinit(&request.event);
            return;
        }
    }
    vector_push(group, request);
}

/* The hardware's come first, in the order that each kind of core demands of a group. */
static void order_counters(struct group_request *ordered, struct group_request *all)
{
    SCOPED(request_list) kinds = {0};
    SCOPED(group_request) clocks = {0};
    FOR_EACH (request, all) {
        struct group_request *group = event_needs_counter(&request->event) ? NULL : &clocks;
        FOR_EACH (kind, &kinds)
            if (!group && events_agree(&kind->items[0].event, &request->event, ASPECT_CPUS))
                group = kind;
        if (!group)
            group = vector_extend(&kinds, 1);
        vector_push(group, TAKE(*request));
    }
    FOR_EACH (kind, &kinds) {
        group_request_obey_pmu(kind, NULL);
        group_request_take_all(ordered, kind);
    }
    group_request_take_all(ordered, &clocks);
}

struct error *call_quantities_init(struct call_quantities *quantities, const struct request_list *events,
                                   struct matcher_settings *settings)
{
    *quantities = (struct call_quantities){0};
    SCOPED(group_request) occurrences = {0};
    SCOPED(group_request) counters = {0};
    FOR_EACH_REQUEST (request, events) {
        TRY(check_event(request));
        add_once(is_counter(&request->event) ? &counters : &occurrences, as_measured(request));
    }
    order_counters(&quantities->counters, &counters);
    size_t count = occurrences.count + quantities->counters.count;
    if (count > CALL_EVENT_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "%zu events are past the limit of %d for calls", count,
                         CALL_EVENT_LIMIT);

    TRY(request_list_parse(&quantities->host_events, "dummy:u"));
    FOR_EACH (request, &occurrences)
        request_list_add_plain(&quantities->host_events, TAKE(*request))->event.attr.sample_period = 1;
    quantities->first_counter = FIRST_EVENT_QUANTITY + (u32)occurrences.count;
    struct meter_settings *meters = &settings->meters;
    meters->quantity_count = FIRST_EVENT_QUANTITY + count;
    for (size_t i = quantities->first_counter; i < meters->quantity_count; i++)
        meters->is_counter[i] = true;
    meters->reads_at_switches = quantities->counters.count && kernel_is_measurable(OWN_THREAD);
#ifdef __x86_64__
    settings->call_pushes = sizeof(u64);
#endif
    return NULL;
}

void call_quantities_deinit(struct call_quantities *quantities)
{
    request_list_deinit(&quantities->host_events);
    group_request_deinit(&quantities->counters);
}

void call_quantities_list_host_events(const struct schema *host, struct event_list *events)
{
    for (size_t i = FIRST_EVENT_QUANTITY; i < schema_event_count(host); i++)
        event_list_add_leader(events, event_copy(&host->list.events.items[i]));
}
