/* Where a recording has time both on and off the CPU, derives the event total-time, which is their sum, and
 * puts the three side by side. */
#include "events/kinds.h"
#include "replay/stages/stage.h"

struct total_time {
    struct stage_context context;
    u32 on_cpu;
    u32 off_cpu;
    u32 total;
    VECTOR(struct charge) charges;
};

static void *create(const struct stage_context *context)
{
    const struct event_list *list = &context->schema->list;
    u32 on_cpu = NO_ID;
    u32 off_cpu = NO_ID;
    for (u32 i = 0; i < list->events.count; i++) {
        if (on_cpu == NO_ID && event_is_clock(&list->events.items[i].attr))
            on_cpu = i;
        if (list->events.items[i].is_off_cpu)
            off_cpu = i;
    }
    if (on_cpu == NO_ID || off_cpu == NO_ID || !context->settings->adds_up)
        return NULL;

    struct stream_events *events = context->events;
    u32 total =
        stream_events_derive(events, (struct event){.name = text_copy("total-time"), .is_off_cpu = true});
    u32 on_any_cpu = event_list_sum_of(&events->list, on_cpu);
    events->shown_beside.items[total] = on_any_cpu;
    if (off_cpu > on_cpu)
        events->shown_beside.items[off_cpu] = on_any_cpu;
    struct total_time *stage = NEW(struct total_time);
    *stage =
        (struct total_time){.context = *context, .on_cpu = on_any_cpu, .off_cpu = off_cpu, .total = total};
    return stage;
}

static void destroy(void *state)
{
    struct total_time *stage = state;
    vector_deinit(&stage->charges);
    free(stage);
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    struct total_time *stage = state;
    stage->charges.count = 0;
    for (size_t i = 0; i < sample->charge_count; i++) {
        struct charge charge = sample->charges[i];
        vector_push(&stage->charges, charge);
        if (event_takes_in(&stage->context.events->list, stage->on_cpu, charge.event) ||
            charge.event == stage->off_cpu)
            vector_push(&stage->charges, (struct charge){stage->total, charge.period});
    }
    struct stream_sample charged = *sample;
    charged.charges = stage->charges.items;
    charged.charge_count = stage->charges.count;
    return consumer_take(stage->context.next, &charged);
}

const struct stage total_time_stage = {
    .create = create,
    .destroy = destroy,
    .take_sample = take_sample,
};
