#include "replay/stream.h"
#include "events/kinds.h"

void stream_events_init(struct stream_events *events, const struct event_list *list)
{
    *events = (struct stream_events){0};
    for (u32 group = 0; group < list->groups.count; group++)
        event_list_copy_group(&events->list, list, group);
    for (size_t i = 0; i < list->events.count; i++)
        vector_push(&events->shown_beside, NO_ID);
}

void stream_events_copy(struct stream_events *copy, const struct stream_events *events)
{
    stream_events_init(copy, &events->list);
    vector_assign(&copy->shown_beside, &events->shown_beside);
}

void stream_events_deinit(struct stream_events *events)
{
    event_list_deinit(&events->list);
    id_list_deinit(&events->shown_beside);
}

void stream_events_add_sums(struct stream_events *events)
{
    event_list_add_sums(&events->list);
    while (events->shown_beside.count < events->list.events.count)
        vector_push(&events->shown_beside, NO_ID);
}

u32 stream_events_derive(struct stream_events *events, struct event event)
{
    event.attr.type = EVENT_TYPE_TOOL;
    event_list_add_leader(&events->list, event);
    vector_push(&events->shown_beside, NO_ID);
    return (u32)events->list.events.count - 1;
}
