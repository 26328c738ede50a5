#include "capture/choose/passes.h"

#include "capture/plan/capabilities.h"
#include "capture/plan/pmu_rules.h"
#include "events/identity.h"
#include "events/metrics/together.h"

#define NO_PASS NO_ID

static u32 pass_of(const struct group_request *group)
{
    return group->items[0].event.pass;
}

static void set_pass(struct request_list *requests, const struct id_list *groups, u32 pass)
{
    FOR_EACH (group, groups)
        FOR_EACH (member, &requests->items[*group])
            member->event.pass = pass;
}

/* Tries the events of a pass that compete with the newcomer as one large group. */
static bool pass_fits(const struct request_list *requests, u32 pass, const struct event *newcomer)
{
    SCOPED(group_request) rivals = {0};
    SCOPED(group_request) breakpoints = {0};
    FOR_EACH_REQUEST (request, requests) {
        const struct event *event = &request->event;
        if (event->pass != pass)
            continue;
        if (event->attr.type == PERF_TYPE_BREAKPOINT)
            vector_push(&breakpoints, event_request_copy(request));
        else if (event_needs_counter(event) && events_agree(event, newcomer, ASPECT_CPUS) &&
                 event_is_supported(event))
            vector_push(&rivals, event_request_copy(request));
    }
    group_request_obey_pmu(&rivals, NULL);
    return (rivals.count < 2 || group_runs(&rivals, NULL)) && breakpoints_fit(&breakpoints);
}

struct spreader {
    struct request_list *requests;
    struct event_list events; /* the same, numbered as bindings number them */
    u32 pass_count;
};

static void spreader_deinit(struct spreader *spreader)
{
    event_list_deinit(&spreader->events);
}

/* Puts the groups of some events, as far as they have no pass yet, into the first that has room for them all.
 * A single event gets a new pass even if it does not fit there. */
static void place_together(struct spreader *spreader, const u32 *events, size_t count)
{
    SCOPED(id_list) groups = {0};
    const struct event *newcomer = NULL;
    u32 first_pass = 0;
    for (size_t i = 0; i < count; i++) {
        if (events[i] == NO_ID)
            continue;
        const struct event *event = &spreader->events.events.items[events[i]];
        u32 pass = pass_of(&spreader->requests->items[event->group]);
        if (pass == NO_PASS) {
            vector_push(&groups, event->group);
            newcomer = event;
        } else {
            first_pass = pass;
        }
    }
    if (!newcomer)
        return;
    for (u32 pass = first_pass; pass <= spreader->pass_count; pass++) {
        set_pass(spreader->requests, &groups, pass);
        bool is_last_resort = pass == spreader->pass_count && count == 1;
        if (is_last_resort || pass_fits(spreader->requests, pass, newcomer)) {
            spreader->pass_count = MAX(spreader->pass_count, pass + 1);
            return;
        }
    }
    set_pass(spreader->requests, &groups, NO_PASS);
}

u32 request_list_spread_over_passes(struct request_list *requests, const struct metric_list *metrics)
{
    SCOPED(spreader) spreader = {.requests = requests};
    event_list_add_requested(&spreader.events, requests);
    SCOPED(binding_list) bindings;
    binding_list_init(&bindings, metrics, &(struct evidence){.events = &spreader.events, .duration = 1});

    FOR_EACH_REQUEST (request, requests)
        request->event.pass = NO_PASS;
    FOR_EACH (binding, &bindings)
        place_together(&spreader, binding->events, binding->metric->formula.operands.count);
    for (u32 event = 0; event < spreader.events.events.count; event++)
        place_together(&spreader, &event, 1);
    return MAX(spreader.pass_count, 1);
}
