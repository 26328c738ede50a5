#include "events/event.h"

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
    u32 first = list->events.items[leader].group, last = list->events.items[leader + size - 1].group;
    struct event_group joined = {.name = text_copy(name), .leader = leader, .size = size};
    for (u32 group = first; group <= last; group++)
        free(list->groups.items[group].name);
    *vector_splice(&list->groups, first, last - first + 1, 1) = joined;

    for (u32 i = leader; i < list->events.count; i++) {
        struct event *event = &list->events.items[i];
        event->group = i < leader + size ? first : event->group - (last - first);
        event->member = i - list->groups.items[event->group].leader;
    }
}

void event_deinit(struct event *event)
{
    free(event->name);
    free(event->unit);
    *event = (struct event){0};
}

void event_list_deinit(struct event_list *list)
{
    FOR_EACH (event, &list->events)
        event_deinit(event);
    FOR_EACH (group, &list->groups)
        free(group->name);
    vector_deinit(&list->events);
    vector_deinit(&list->groups);
}

u32 event_group_number(const struct event_list *list, size_t event)
{
    if (event_group_of(list, event)->size < 2)
        return NO_ID;
    u32 number = 0;
    for (u32 group = 0; group < list->events.items[event].group; group++)
        number += list->groups.items[group].size > 1;
    return number;
}

bool event_is_clock(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}
