/* The same event on several kinds of core. A hybrid CPU records cpu_core/cycles/ and cpu_atom/cycles/, and a
 * profile has a third event, cycles, which is their *sum* and has them as its *parts*. A sum has no samples
 * of its own: a view that shows it takes those of its parts. Any thread may use these on a list of its own.
 */
#pragma once

#include "events/event.h"

/* "cycles:u" for cpu_core/cycles/u. The caller frees it. */
ALLOCATES char *event_name_without_kind(const struct event *event);

/* Appends a sum for each event that the list has on more than one kind. Sums form groups as their first parts
 * do. */
void event_list_add_sums(struct event_list *list);
bool event_list_has_sums(const struct event_list *list);

/* The sum that an event is a part of; or else the event itself. */
u32 event_list_sum_of(const struct event_list *list, u32 event);

/* Whether the samples of `sampled` belong to `shown`: it is that event, or one of its parts. */
static inline bool event_takes_in(const struct event_list *list, u32 shown, u32 sampled)
{
    return shown == sampled || id_list_contains(&list->events.items[shown].parts, sampled);
}

static inline bool event_is_sum(const struct event *event)
{
    return event->parts.count > 0;
}
