#include "capture/plan/plan.h"

#include "capture/plan/trial.h"

struct error *plan_place_group(const struct plan *plan, u32 group, const struct target *target,
                               struct placement *placement)
{
    const struct event_list *events = &plan->events;
    const struct event *bound = NULL;
    FOR_EACH_MEMBER (event, events, group)
        if (!bound && event->cpus.count)
            bound = event;
    const struct event *leader = &events->events.items[events->groups.items[group].leader];
    return placement_init(placement, leader, bound, target, plan->settings.each_cpu);
}

/* The first member that is opened leads. It alone is disabled, and the others follow it. */
static void set_start(struct plan *plan, u32 group, const struct target *target)
{
    bool is_pinned = false;
    bool is_exclusive = false;
    bool is_uncore = false;
    FOR_EACH_MEMBER (event, &plan->events, group) {
        is_pinned |= event->attr.pinned;
        is_exclusive |= event->attr.exclusive;
        is_uncore |= event_is_uncore(event);
    }
    bool sees_exec = target->kind == TARGET_WORKLOAD && !is_uncore;
    bool leads = true;
    FOR_EACH_MEMBER (event, &plan->events, group) {
        bool is_due_at_once = !plan->settings.starts_off || event_is_placeholder(event);
        event->attr.disabled = leads;
        event->attr.pinned = leads && is_pinned;
        event->attr.exclusive = leads && is_exclusive;
        event->attr.enable_on_exec = leads && sees_exec && is_due_at_once;
        if (plan_opens(plan, event))
            leads = false;
    }
}

struct error *plan_settle(struct plan *plan, struct request_list *requests, const struct target *target,
                          struct notes *notes)
{
    struct trial_settings trial = {.target = target,
                                   .each_cpu = plan->settings.each_cpu,
                                   .requires_all = plan->settings.requires_all,
                                   .outcomes = &plan->outcomes,
                                   .kept_fds = &plan->trial_fds,
                                   .notes = notes};
    TRY(trial_run(requests, &trial));
    event_list_add_requested(&plan->events, requests);
    for (u32 group = 0; group < plan->events.groups.count; group++)
        set_start(plan, group, target);
    return NULL;
}

void plan_close_trial(struct plan *plan)
{
    fd_list_deinit(&plan->trial_fds);
}

void plan_deinit(struct plan *plan)
{
    plan_close_trial(plan);
    probe_registry_deinit(&plan->probes);
    outcome_list_deinit(&plan->outcomes);
    event_list_deinit(&plan->events);
}
