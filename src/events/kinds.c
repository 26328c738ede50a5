#include "events/kinds.h"

#include "base/containers/map.h"
#include "base/containers/string_table.h"
#include "base/text.h"
#include "events/names.h"

char *event_name_without_kind(const struct event *event)
{
    if (!event->core_kind)
        return text_copy(event->name);
    AUTO_FREE char *base = event_base_name(event);
    const char *modifiers = event_name_modifiers(event->name);
    if (text_ends_with(base, "/"))
        return text_format("%s%s", base, modifiers);
    /* Terms need a PMU, and this is what a CPU with one kind of core calls its own. */
    if (strpbrk(base, "=,"))
        return text_format("cpu/%s/%s", base, modifiers);
    bool needs_colon = *modifiers && !*event_name_modifiers(base);
    return text_format("%s%s%s", base, needs_colon ? ":" : "", modifiers);
}

/* What the parts of a sum have in common. Under leader sampling that takes in the leader, as a row's metrics
 * rest on where the leader's intervals began. */
static u32 intern_likeness(struct string_table *texts, const struct event_list *list, u32 index)
{
    const struct event *event = &list->events.items[index];
    bool is_read = event->attr.sample_type & PERF_SAMPLE_READ;
    const struct event *leader = is_read ? &list->events.items[event_group_of(list, index)->leader] : event;
    AUTO_FREE char *name = event_name_without_kind(event);
    AUTO_FREE char *leader_name = event_name_without_kind(leader);
    AUTO_FREE char *text = text_format("%s\n%s\n%s", name, leader_name, event->cgroup ? event->cgroup : "");
    return string_table_intern(texts, text);
}

static void add_sum(struct event_list *list, const struct id_list *parts, bool starts_group)
{
    const struct event *first = &list->events.items[parts->items[0]];
    const char *group_name = list->groups.items[first->group].name;
    struct event sum = event_copy(first);
    free(sum.name);
    sum.name = event_name_without_kind(first);
    free(TAKE(sum.core_kind));
    sum.cpus.count = 0;
    if (sum.attr.type == PERF_TYPE_HARDWARE || sum.attr.type == PERF_TYPE_HW_CACHE)
        sum.attr.config &= PERF_HW_EVENT_MASK;
    vector_assign(&sum.parts, parts);
    if (starts_group) {
        event_list_add_leader(list, sum);
        vector_last(&list->groups)->name = text_copy(group_name);
    } else {
        event_list_add_member(list, sum);
    }
}

/* An event may be there several times for each kind. The first of one kind then goes with the first of
 * another, and so on. */
void event_list_add_sums(struct event_list *list)
{
    SCOPED(string_table) texts = {0};
    MAP(u32) occurrences = {0};      /* by likeness and kind */
    MAP(struct id_list) alike = {0}; /* by likeness and occurrence, in the order of their first events */
    for (u32 i = 0; i < list->events.count; i++) {
        const struct event *event = &list->events.items[i];
        if (!event->core_kind || event_is_placeholder(event))
            continue;
        u32 likeness = intern_likeness(&texts, list, i);
        u32 kind = string_table_intern(&texts, event->core_kind);
        u32 *earlier = map_entry(&occurrences, likeness, kind);
        struct id_list *parts = map_entry(&alike, likeness, *earlier);
        vector_push(parts, i);
        ++*earlier;
    }

    u32 last_group = NO_ID;
    FOR_EACH (parts, &alike) {
        if (parts->count > 1) {
            u32 group = list->events.items[parts->items[0]].group;
            add_sum(list, parts, group != last_group);
            last_group = group;
        }
        id_list_deinit(parts);
    }
    map_deinit(&alike);
    map_deinit(&occurrences);
}

u32 event_list_sum_of(const struct event_list *list, u32 event)
{
    if (!list->events.items[event].core_kind)
        return event;
    for (u32 i = event + 1; i < list->events.count; i++)
        if (event_takes_in(list, i, event))
            return i;
    return event;
}

bool event_list_has_sums(const struct event_list *list)
{
    FOR_EACH (event, &list->events)
        if (event_is_sum(event))
            return true;
    return false;
}
