#include "events/request.h"

#include "events/identity.h"
#include "events/names.h"

struct event_request event_request_copy(const struct event_request *request)
{
    struct event_request copy = *request;
    copy.event = event_copy(&request->event);
    return copy;
}

bool event_requests_agree(const struct event_request *a, const struct event_request *b)
{
    return events_agree(&a->event, &b->event, ASPECT_ALL) && a->wants_most_precise == b->wants_most_precise &&
           a->reads_group == b->reads_group;
}

void event_request_restrict(struct event_request *request, char modifier)
{
    struct event *event = &request->event;
    AUTO_FREE char *old_name = TAKE(event->name);
    event->name = event_name_with_modifier(old_name, modifier);
    event->attr.exclude_user = modifier != 'u';
    event->attr.exclude_kernel = modifier != 'k';
    event->attr.exclude_hv = 1;
}

struct group_request group_request_like(const struct group_request *group)
{
    return (struct group_request){.name = text_copy(group->name), .modifiers = text_copy(group->modifiers)};
}

struct group_request group_request_copy(const struct group_request *group)
{
    struct group_request copy = group_request_like(group);
    FOR_EACH (member, group)
        vector_push(&copy, event_request_copy(member));
    return copy;
}

void group_request_deinit(struct group_request *group)
{
    FOR_EACH (member, group)
        event_deinit(&member->event);
    vector_deinit(group);
    free(TAKE(group->name));
    free(TAKE(group->modifiers));
}

void group_request_take_all(struct group_request *group, struct group_request *other)
{
    FOR_EACH (member, other)
        vector_push(group, *member);
    other->count = 0;
}

bool group_request_is_read(const struct group_request *group)
{
    FOR_EACH (member, group)
        if (member->reads_group)
            return true;
    return false;
}

bool group_request_needs_counters(const struct group_request *group)
{
    FOR_EACH (member, group)
        if (event_needs_counter(&member->event))
            return true;
    return false;
}

bool group_request_has_uncore(const struct group_request *group)
{
    FOR_EACH (member, group)
        if (event_is_uncore(&member->event))
            return true;
    return false;
}

struct event_request *request_list_add_plain(struct request_list *list, struct event_request request)
{
    struct group_request *group = vector_extend(list, 1);
    return vector_push(group, request);
}

size_t request_list_event_count(const struct request_list *list)
{
    size_t count = 0;
    FOR_EACH (group, list)
        count += group->count;
    return count;
}

void request_list_join(struct request_list *list)
{
    struct group_request joined = {0};
    FOR_EACH (group, list)
        group_request_take_all(&joined, group);
    request_list_deinit(list);
    if (joined.count)
        vector_push(list, joined);
}

void request_list_init_copy(struct request_list *copy, const struct request_list *list)
{
    *copy = (struct request_list){0};
    FOR_EACH (group, list)
        vector_push(copy, group_request_copy(group));
}

void request_list_deinit(struct request_list *list)
{
    FOR_EACH (group, list)
        group_request_deinit(group);
    vector_deinit(list);
}

static void add_requested_group(struct event_list *events, const struct group_request *group)
{
    vector_push(&events->groups, (struct event_group){.name = text_copy(group->name),
                                                      .modifiers = text_copy(group->modifiers),
                                                      .leader = (u32)events->events.count});
    FOR_EACH (member, group)
        event_list_add_member(events, event_copy(&member->event));
}

void event_list_add_requested(struct event_list *events, const struct request_list *list)
{
    FOR_EACH (group, list)
        add_requested_group(events, group);
}
