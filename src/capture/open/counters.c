#include "capture/open/counters.h"

/* A time stands with the first counter's thread and CPU, so that it is in one row only. */
static void add_times(struct counters *counters, const struct plan *plan, u32 pass, struct reading *reading)
{
    i32 tid = reading->count ? reading->items[0].tid : ANY_THREAD;
    i32 cpu = reading->count ? reading->items[0].cpu : ANY_CPU;
    for (u32 i = 0; i < plan->events.events.count; i++) {
        const struct event *event = &plan->events.events.items[i];
        if (!event_is_tool(event) || !event_was_opened(&plan->outcomes, i) || event->pass != pass)
            continue;
        vector_push(reading, (struct counter_value){.event = i, .tid = tid, .cpu = cpu});
        counters->wants_cpu_time |= event->attr.config != TOOL_DURATION;
    }
}

struct error *counters_open(struct counters *counters, struct plan *plan, u32 pass, struct target *target,
                            struct reading *reading, struct notes *notes)
{
    *counters = (struct counters){.target = target};
    TRY(descriptors_open(&counters->descriptors, plan, pass, target, notes));
    plan_close_trial(plan);
    TRY(descriptors_read(&counters->descriptors, reading));
    add_times(counters, plan, pass, reading);
    if (counters->wants_cpu_time && target->kind != TARGET_WORKLOAD)
        counters->cpu_time_before = target_cpu_time(target);
    return NULL;
}

void counters_deinit(struct counters *counters)
{
    descriptors_deinit(&counters->descriptors);
}

static struct cpu_time cpu_time_used(const struct counters *counters, const struct reading *reading)
{
    if (reading->has_usage || !counters->wants_cpu_time)
        return (struct cpu_time){reading->user_time, reading->system_time};
    struct cpu_time now = target_cpu_time(counters->target);
    struct cpu_time before = counters->cpu_time_before;
    return (struct cpu_time){now.user - MIN(now.user, before.user),
                             now.system - MIN(now.system, before.system)};
}

struct error *counters_read(struct counters *counters, struct reading *reading)
{
    TRY(descriptors_read(&counters->descriptors, reading));
    struct cpu_time used = cpu_time_used(counters, reading);
    const u64 times[] = {
        [TOOL_DURATION] = reading->duration, [TOOL_USER_TIME] = used.user, [TOOL_SYSTEM_TIME] = used.system};
    for (size_t i = counters->descriptors.count; i < reading->count; i++) {
        struct counter_value *counter = &reading->items[i];
        const struct event *event = &counters->descriptors.events->events.items[counter->event];
        u64 value = MAX(times[event->attr.config], counter->count.value);
        counter->count = (struct count){value, reading->duration, reading->duration};
    }
    return NULL;
}
