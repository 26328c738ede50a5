#include "events/event.h"

#include "base/text.h"

static void group_deinit(struct event_group *group)
{
    free(group->name);
    free(group->modifiers);
}

struct event *event_list_add_leader(struct event_list *list, struct event event)
{
    vector_push(&list->groups, (struct event_group){.leader = (u32)list->events.count});
    return event_list_add_member(list, event);
}

struct event *event_list_add_member(struct event_list *list, struct event event)
{
    event.group = (u32)list->groups.count - 1;
    event.member = list->groups.items[event.group].size++;
    return vector_push(&list->events, event);
}

void event_list_join(struct event_list *list, u32 leader, u32 size, const char *name)
{
    u32 first = list->events.items[leader].group;
    u32 last = list->events.items[leader + size - 1].group;
    struct event_group joined = {.name = text_copy(name), .leader = leader, .size = size};
    for (u32 group = first; group <= last; group++)
        group_deinit(&list->groups.items[group]);
    *vector_splice(&list->groups, first, last - first + 1, 1) = joined;

    for (u32 i = leader; i < list->events.count; i++) {
        struct event *event = &list->events.items[i];
        event->group = i < leader + size ? first : event->group - (last - first);
        event->member = i - list->groups.items[event->group].leader;
    }
}

struct event event_copy(const struct event *event)
{
    struct event copy = *event;
    copy.name = text_copy(event->name);
    copy.unit = text_copy(event->unit);
    copy.core_kind = text_copy(event->core_kind);
    copy.instance = text_copy(event->instance);
    copy.cgroup = text_copy(event->cgroup);
    copy.tracepoint = text_copy(event->tracepoint);
    copy.probe = text_copy(event->probe);
    copy.probe_filter = text_copy(event->probe_filter);
    copy.own_format = text_copy(event->own_format);
    copy.filter = text_copy(event->filter);
    copy.cpus = (struct id_list){0};
    vector_assign(&copy.cpus, &event->cpus);
    copy.parts = (struct id_list){0};
    vector_assign(&copy.parts, &event->parts);
    return copy;
}

void event_list_copy_group(struct event_list *list, const struct event_list *from, u32 group)
{
    const struct event_group *original = &from->groups.items[group];
    vector_push(&list->groups, (struct event_group){text_copy(original->name), text_copy(original->modifiers),
                                                    (u32)list->events.count, 0});
    FOR_EACH_MEMBER (event, from, group)
        event_list_add_member(list, event_copy(event));
}

void event_deinit(struct event *event)
{
    free(event->core_kind);
    free(event->instance);
    free(event->cgroup);
    free(event->tracepoint);
    free(event->probe);
    free(event->probe_filter);
    free(event->own_format);
    free(event->filter);
    id_list_deinit(&event->cpus);
    id_list_deinit(&event->parts);
    free(event->name);
    free(event->unit);
    *event = (struct event){0};
}

void event_list_deinit(struct event_list *list)
{
    FOR_EACH (event, &list->events)
        event_deinit(event);
    FOR_EACH (group, &list->groups)
        group_deinit(group);
    vector_deinit(&list->events);
    vector_deinit(&list->groups);
}

u32 event_group_number(const struct event_list *list, size_t event)
{
    if (event_group_of(list, event)->size < 2)
        return NO_ID;
    u32 number = 0;
    for (u32 group = 0; group < list->events.items[event].group; group++)
        if (list->groups.items[group].size > 1)
            number++;
    return number;
}

bool event_is_clock(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_uprobe(const struct event *event)
{
    static const char *const starts[] = {"probe_", "uprobes:", "uprobe:", "uretprobe:", "sdt_"};
    const char *name = event->probe ? event->probe : event->name;
    for (size_t i = 0; event->attr.type == PERF_TYPE_TRACEPOINT && i < COUNT_OF(starts); i++)
        if (text_after(name, starts[i]))
            return true;
    return false;
}

bool event_is_of_kernel(const struct event *event)
{
    u64 config = event->attr.config;
    if (event->attr.type == PERF_TYPE_TRACEPOINT)
        return !text_after(event->name, "syscalls:") && !event_is_uprobe(event);
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           (config == PERF_COUNT_SW_CONTEXT_SWITCHES || config == PERF_COUNT_SW_CPU_MIGRATIONS ||
            config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

bool event_needs_counter(const struct event *event)
{
    u32 type = event->attr.type;
    return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT &&
           type != EVENT_TYPE_TOOL;
}

bool event_group_can_rotate(const struct event_list *list, u32 group)
{
    FOR_EACH_MEMBER (event, list, group)
        if (event_needs_counter(event))
            return true;
    return false;
}

void event_set_unit(struct event *event)
{
    if (event_is_tool(event))
        text_replace(&event->unit, "ns");
    if (event_is_clock(&event->attr)) {
        text_replace(&event->unit, "msec");
        event->scale = 1.0 / NS_PER_MS;
    }
}
