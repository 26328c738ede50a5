#include "events/find.h"

#include "base/text.h"
#include "events/kinds.h"

#include <strings.h>

/* How well an event answers to a name that a user gave, the worst first. */
enum likeness { UNLIKE, LIKE_BUT_FOR_KIND, LIKE_BUT_FOR_MODIFIERS, SAME_NAME };

static enum likeness likeness_of_names(const char *own, const char *name)
{
    size_t length = strlen(name);
    if (strncasecmp(own, name, length) != 0)
        return UNLIKE;
    char next = own[length];
    if (!next)
        return SAME_NAME;
    bool modifiers_follow = next == ':' || next == '/' || text_ends_with(name, "/");
    return modifiers_follow ? LIKE_BUT_FOR_MODIFIERS : UNLIKE;
}

static enum likeness likeness_of(const struct event *event, const char *name)
{
    enum likeness likeness = likeness_of_names(event->name, name);
    if (likeness != UNLIKE || !event->core_kind)
        return likeness;
    /* Some versions of perf put modifiers or terms before the last slash: cpu_core/cycles:ppp/. */
    AUTO_FREE char *general = event_name_without_kind(event);
    AUTO_FREE char *plain = text_format("%s/%.*s/", event->core_kind, (int)strcspn(general, ":/"), general);
    if (strcasecmp(plain, name) == 0)
        return LIKE_BUT_FOR_MODIFIERS;
    return likeness_of_names(general, name) == UNLIKE ? UNLIKE : LIKE_BUT_FOR_KIND;
}

struct error *event_list_find(const struct event_list *list, const char *name, u32 *event)
{
    SCOPED(text_list) known = {0};
    u64 number = NO_ID;
    succeeded(text_to_u64(name, &number));
    enum likeness best = UNLIKE;
    for (u32 i = 0; i < list->events.count; i++) {
        const struct event *each = &list->events.items[i];
        if (event_is_placeholder(each) && list->events.count > 1)
            continue;
        enum likeness likeness = known.count == number ? SAME_NAME : likeness_of(each, name);
        if (likeness > best) {
            best = likeness;
            *event = i;
        }
        text_list_add(&known, each->name);
    }
    if (best != UNLIKE)
        return NULL;
    AUTO_FREE char *all = text_list_join(&known, ", ");
    return error_new(ERROR_UNKNOWN_EVENT, "the recording has no event '%s', only %s", name, all);
}
