#include "commands/measure/record/switch_trigger.h"

struct error *switch_trigger_open(struct switch_trigger *trigger, const struct request_list *events,
                                  struct target *target, struct notes *notes)
{
    if (!events->count)
        return NULL;
    struct sampling_request sampling = SAMPLING_DEFAULTS;
    sampling.period = 1;
    sampling.ring_pages = 1;
    sampling.is_unbuffered = true;
    sampling.extends = true;
    TRY(error_wrap(sampler_create(events, &sampling, target, notes, &trigger->sampler),
                   "--switch-output-event"));
    return descriptors_switch(sampler_descriptors(trigger->sampler), SWITCH_ON_AT_START);
}

void switch_trigger_deinit(struct switch_trigger *trigger)
{
    sampler_cleanup(&trigger->sampler);
    output_deinit(&trigger->records);
}

void switch_trigger_watch(struct switch_trigger *trigger, struct poll_list *watched)
{
    if (!trigger->sampler)
        return;
    const struct poll_list *own = sampler_watched(trigger->sampler);
    FOR_EACH (ring, own)
        poll_list_add(watched, ring->fd);
}

/* The rings get nothing but samples, and word of those that were lost. */
bool switch_trigger_take(struct switch_trigger *trigger)
{
    trigger->records.size = 0;
    if (trigger->sampler)
        sampler_drain(trigger->sampler, &trigger->records);
    return trigger->records.size > 0;
}
