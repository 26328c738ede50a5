/* Leader sampling. A sample carries the running total of each member of its group, and is charged with what
 * each has counted since the sample before. */
#include "replay/stages/stage.h"

struct last_reading {
    u64 value;
    u32 gaps; /* that there had been by then */
};

struct leader_differences {
    struct stage_context context;
    MAP(struct last_reading) readings; /* by counter */
    VECTOR(struct charge) charges;
};

static void *create(const struct stage_context *context)
{
    if (!(schema_sample_fields(context->schema) & PERF_SAMPLE_READ))
        return NULL;
    struct leader_differences *differences = NEW(struct leader_differences);
    differences->context = *context;
    return differences;
}

static void destroy(void *state)
{
    struct leader_differences *differences = state;
    map_deinit(&differences->readings);
    vector_deinit(&differences->charges);
    free(differences);
}

/* The event of one of a sample's values; or NO_ID. Values without ids are in the order of the group. */
static u32 event_of_value(const struct schema *schema, const struct stream_sample *sample, size_t index)
{
    const struct read_values *values = &sample->data->tail.values;
    if (values->format & PERF_FORMAT_ID)
        return schema_find_id(schema, read_values_at(values, index).id);
    bool has_whole_group = values->format & PERF_FORMAT_GROUP;
    u32 first = has_whole_group ? event_group_of(&schema->list, sample->event)->leader : sample->event;
    size_t event = first + index;
    return event < schema_event_count(schema) ? (u32)event : NO_ID;
}

/* An inherited event has a counter for each thread, all with one id. */
static struct last_reading *last_reading_of(struct leader_differences *differences,
                                            const struct stream_sample *sample, u32 event, u64 id)
{
    const struct sample *data = sample->data;
    bool is_inherited = differences->context.schema->list.events.items[sample->event].attr.inherit;
    u64 counter = data->tail.values.format & PERF_FORMAT_ID ? id : data->id * SCHEMA_EVENT_LIMIT + event;
    return map_entry(&differences->readings, is_inherited ? data->tid : 0, counter);
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    struct leader_differences *differences = state;
    if (!(sample->data->fields & PERF_SAMPLE_READ))
        return consumer_take(differences->context.next, sample);

    const struct read_values *values = &sample->data->tail.values;
    u32 gaps = differences->context.losses->gaps;
    struct stream_sample charged = *sample;
    differences->charges.count = 0;
    for (size_t i = 0; i < values->count; i++) {
        u32 event = event_of_value(differences->context.schema, sample, i);
        if (event == NO_ID)
            continue;
        struct read_value now = read_values_at(values, i);
        struct last_reading *last = last_reading_of(differences, sample, event, now.id);
        /* A total that falls is that of a new thread with an old one's tid. */
        u64 period = now.value >= last->value ? now.value - last->value : now.value;
        vector_push(&differences->charges, (struct charge){event, period});
        if (last->gaps != gaps)
            charged.spans_gap = true;
        *last = (struct last_reading){now.value, gaps};
    }
    charged.charges = differences->charges.items;
    charged.charge_count = differences->charges.count;
    charged.is_leader_sampled = true;
    return consumer_take(differences->context.next, &charged);
}

const struct stage leader_differences_stage = {
    .create = create,
    .destroy = destroy,
    .take_sample = take_sample,
    .needs_sample_order = true,
};
