#include "capture/regions/layout.h"

#include "capture/plan/pmu_rules.h"

/* NULL for an event that a thread can count for itself. */
static const char *why_not_for_regions(const struct event *event)
{
    if (event_is_uncore(event))
        return "it belongs to no thread, and so to no region";
    if (event->probe)
        return "regions cannot count probes; a breakpoint, mem:ADDRESS:x, counts the same executions";
    if (event_is_tool(event) && event->attr.config != TOOL_DURATION)
        return "the kernel's CPU time accounting is too coarse for a region; use task-clock";
    return NULL;
}

static struct error *target_init_own_thread(struct target *target)
{
    SCOPED(target_request) request = {.no_inherit = true};
    vector_push(&request.tids, (u32)gettid());
    return target_init(target, &request, 0);
}

struct error *plan_init_for_regions(struct plan *plan, const struct request_list *requests,
                                    struct notes *notes)
{
    *plan = (struct plan){0};
    SCOPED(request_list) own;
    request_list_init_copy(&own, requests);
    request_list_obey_pmus(&own, notes);
    size_t number = 0;
    FOR_EACH_REQUEST (request, &own) {
        struct perf_event_attr *attr = &request->event.attr;
        if (request->event.filter)
            return error_new(ERROR_CONFLICTING_OPTIONS, "%s has a filter, which regions cannot have",
                             request->event.name);
        attr->read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        attr->freq = 0;
        attr->sample_period = 0;
        const char *reason = why_not_for_regions(&request->event);
        if (reason)
            outcome_list_set(&plan->outcomes, number, EVENT_UNSUPPORTED, reason);
        number++;
    }
    SCOPED(target) target = {0};
    TRY(target_init_own_thread(&target));
    return plan_settle(plan, &own, &target, notes);
}

struct layout_builder {
    struct counter_layout *layout;
    const struct plan *plan;
    u32 pass;
    u8 kinds;
};

static struct error *find_kind(struct layout_builder *builder, const struct id_list *cpus, u8 *kind)
{
    u8 *kind_of_cpu = builder->layout->kind_of_cpu;
    FOR_EACH (cpu, cpus) {
        if (*cpu >= LAYOUT_CPU_LIMIT ||
            (!kind_of_cpu[*cpu] && !*kind && builder->kinds + 1 == LAYOUT_KIND_LIMIT))
            return error_new(ERROR_PAST_LIMIT,
                             "regions are limited to hybrid machines of %d CPUs and %d kinds",
                             LAYOUT_CPU_LIMIT, LAYOUT_KIND_LIMIT - 1);
        if (!*kind)
            *kind = kind_of_cpu[*cpu] ? kind_of_cpu[*cpu] : ++builder->kinds;
        kind_of_cpu[*cpu] = *kind;
    }
    return NULL;
}

static struct error *add_event(struct layout_builder *builder, const struct event *event, bool leads, u8 kind)
{
    struct counter_layout *layout = builder->layout;
    if (layout->count == LAYOUT_EVENT_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "regions are limited to %d events", LAYOUT_EVENT_LIMIT);
    struct layout_event *added = &layout->items[layout->count++];
    *added = (struct layout_event){.config3 = event->config3,
                                   .event = (u32)(event - builder->plan->events.events.items),
                                   .leads = leads,
                                   .kind = kind,
                                   .needs_counter = event_needs_counter(event)};
    struct perf_event_attr attr = event->attr;
    attr.disabled = leads;
    attr.pinned = leads && attr.pinned;
    attr.exclusive = leads && attr.exclusive;
    memcpy(added->attr, &attr, MIN(sizeof attr, sizeof added->attr));
    return NULL;
}

static bool is_wanted(const struct layout_builder *builder, const struct event *event)
{
    return plan_opens(builder->plan, event) && event->pass == builder->pass;
}

static bool needs_counters(const struct layout_builder *builder, u32 group)
{
    FOR_EACH_MEMBER (event, &builder->plan->events, group)
        if (is_wanted(builder, event) && event_needs_counter(event))
            return true;
    return false;
}

static struct error *add_to_common_group(struct layout_builder *builder, u32 group)
{
    FOR_EACH_MEMBER (event, &builder->plan->events, group)
        if (is_wanted(builder, event))
            TRY(add_event(builder, event, builder->layout->count == 0, ANY_KIND));
    return NULL;
}

static struct error *add_own_group(struct layout_builder *builder, u32 group)
{
    u8 kind = ANY_KIND;
    FOR_EACH_MEMBER (event, &builder->plan->events, group)
        if (!kind && event->core_kind)
            TRY(find_kind(builder, &event->cpus, &kind));
    size_t first = builder->layout->count;
    FOR_EACH_MEMBER (event, &builder->plan->events, group)
        if (is_wanted(builder, event))
            TRY(add_event(builder, event, builder->layout->count == first, kind));
    return NULL;
}

struct error *counter_layout_init(struct counter_layout *layout, const struct plan *plan, u32 pass,
                                  bool reads_wall_time)
{
    memset(layout, 0, offsetof(struct counter_layout, items));
    layout->reads_wall_time = reads_wall_time;
    struct layout_builder builder = {layout, plan, pass, .kinds = 0};
    for (u32 group = 0; group < plan->events.groups.count; group++)
        if (!needs_counters(&builder, group))
            TRY(add_to_common_group(&builder, group));
    for (u32 group = 0; group < plan->events.groups.count; group++)
        if (needs_counters(&builder, group))
            TRY(add_own_group(&builder, group));
    return NULL;
}

size_t counter_layout_words(const struct counter_layout *layout)
{
    size_t words = SNAPSHOT_FIRST_GROUP + layout->count;
    for (size_t i = 0; i < layout->count; i++)
        words += layout->items[i].leads ? GROUP_FIRST_VALUE : 0;
    return words;
}

bool counter_layout_is_sound(const struct counter_layout *layout)
{
    if (layout->count > LAYOUT_EVENT_LIMIT || (layout->count && !layout->items[0].leads))
        return false;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->items[i].kind >= LAYOUT_KIND_LIMIT)
            return false;
    for (size_t cpu = 0; cpu < LAYOUT_CPU_LIMIT; cpu++)
        if (layout->kind_of_cpu[cpu] >= LAYOUT_KIND_LIMIT)
            return false;
    return true;
}

struct perf_event_attr layout_event_attr(const struct layout_event *event)
{
    struct perf_event_attr attr = {0};
    memcpy(&attr, event->attr, MIN(sizeof attr, sizeof event->attr));
    return attr;
}

bool counter_layout_next(const struct counter_layout *layout, struct layout_place *place)
{
    size_t next_word = place->event ? place->value + 1 : SNAPSHOT_FIRST_GROUP;
    place->event = place->event ? place->event + 1 : layout->items;
    if (place->event == layout->items + layout->count)
        return false;
    if (place->event->leads)
        place->group = next_word;
    place->value = place->event->leads ? next_word + GROUP_FIRST_VALUE : next_word;
    return true;
}
