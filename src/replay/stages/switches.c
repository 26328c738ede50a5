/* Drops the samples that come while the stream is switched off. */
#include "replay/switches.h"

#include "base/text.h"
#include "replay/stages/stage.h"

static struct error *check_name(const char *option, const char *name, const struct event_list *events)
{
    SCOPED(text_list) names = {0};
    FOR_EACH (event, &events->events)
        if (!event_is_placeholder(event))
            text_list_add(&names, event->name);
    if (!name || text_list_contains(&names, name))
        return NULL;
    AUTO_FREE char *all = text_list_join(&names, ", ");
    return error_hint(error_new(ERROR_UNKNOWN_EVENT, "%s: no event is called %s", option, name),
                      "The events are %s.", all);
}

struct error *event_switches_check(const struct event_switches *switches, const struct event_list *events)
{
    if (switches->shows_own && !event_switches_are_set(switches))
        return error_new(ERROR_NEEDS_OPTION, "--show-on-off-events needs --switch-on or --switch-off");
    TRY(check_name("--switch-on", switches->on, events));
    return check_name("--switch-off", switches->off, events);
}

struct switching {
    struct stage_context context;
    bool is_on;
};

static void *create(const struct stage_context *context)
{
    const struct event_switches *switches = &context->settings->switches;
    if (!event_switches_are_set(switches))
        return NULL;
    struct switching *stage = NEW(struct switching);
    *stage = (struct switching){.context = *context, .is_on = !switches->on};
    return stage;
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    struct switching *stage = state;
    const struct event_switches *switches = &stage->context.settings->switches;
    const char *awaited = stage->is_on ? switches->off : switches->on;
    const char *name = stage->context.events->list.events.items[sample->event].name;
    bool passes = stage->is_on;
    if (awaited && text_equal(name, awaited)) {
        stage->is_on = !stage->is_on;
        passes = switches->shows_own;
    }
    return passes ? consumer_take(stage->context.next, sample) : NULL;
}

const struct stage switches_stage = {
    .create = create,
    .destroy = free,
    .take_sample = take_sample,
    .needs_sample_order = true,
};
