#include "capture/plan/counting.h"
#include "capture/plan/pmu_rules.h"
#include "capture/probes/events.h"

struct error *plan_init_counting(struct plan *plan, const struct request_list *requests,
                                 struct counting_settings settings, const struct target *target,
                                 struct notes *notes)
{
    *plan = (struct plan){.settings = {.each_cpu = settings.each_cpu, .starts_off = settings.starts_off}};
    SCOPED(request_list) own;
    request_list_init_copy(&own, requests);
    request_list_obey_pmus(&own, notes);
    size_t number = 0;
    FOR_EACH_REQUEST (request, &own) {
        struct perf_event_attr *attr = &request->event.attr;
        attr->read_format = READ_FORMAT_BASE | PERF_FORMAT_GROUP;
        attr->inherit = target->inherit;
        attr->freq = 0;
        attr->sample_period = 0;
        bool is_cpu_time = event_is_tool(&request->event) && attr->config != TOOL_DURATION;
        if (is_cpu_time && settings.misses_part)
            outcome_list_set(&plan->outcomes, number, EVENT_UNSUPPORTED,
                             "the kernel's CPU time accounting cannot follow -D, --control or --no-inherit");
        number++;
    }
    TRY(probe_events_register(&own, target, &plan->probes, notes));
    return plan_settle(plan, &own, target, notes);
}
