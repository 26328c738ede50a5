/* Adds up the periods of each event before any filter sees them, and passes every sample on as it is. */
#include "replay/stages/stage.h"

struct sample_sums {
    struct stage_context context;
};

/* An event has a counter on each CPU for each thread that was there at the start. */
static struct sample_sum empty_sample_sum(const struct stage_context *context, u32 event)
{
    u64 counters = context->schema->formats.items[event].ids.count;
    u64 cpus = context->settings->cpu_count ? MIN(context->settings->cpu_count, counters) : counters;
    return (struct sample_sum){.counters = counters,
                               .counters_per_thread = context->settings->follows_tasks ? cpus : 0};
}

static void *create(const struct stage_context *context)
{
    size_t event_count = schema_event_count(context->schema);
    enum totals totals = context->settings->totals;
    bool can_have_metrics = context->settings->adds_up && event_count > 1;
    if (!can_have_metrics || totals == TOTALS_OF_OTHER_SPAN)
        return NULL;
    context->sample_sums->is_live = totals == TOTALS_SO_FAR;
    for (u32 event = 0; event < event_count; event++)
        vector_push(context->sample_sums, empty_sample_sum(context, event));
    struct sample_sums *stage = NEW(struct sample_sums);
    stage->context = *context;
    return stage;
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    const struct sample_sums *stage = state;
    for (size_t i = 0; i < sample->charge_count; i++) {
        struct charge charge = sample->charges[i];
        sample_sum_add_sample(&stage->context.sample_sums->items[charge.event], charge.period);
    }
    return consumer_take(stage->context.next, sample);
}

const struct stage sample_sums_stage = {
    .create = create,
    .destroy = free,
    .take_sample = take_sample,
};
