/* Records of what a sampler's events have counted and lost. */
#include "capture/sampler.h"
#include "perfdata/write/encode.h"

struct event_total {
    struct count count;
    u64 id, lost;
};

/* One for each event of the schema. The caller frees them, also after an error. */
static struct error *read_totals(struct sampler *sampler, struct event_total **totals)
{
    *totals = NEW_ARRAY(struct event_total, schema_event_count(&sampler->schema));
    SCOPED(reading) reading = {0};
    TRY(descriptors_read(&sampler->descriptors, &reading));
    for (size_t i = 0; i < reading.count; i++) {
        u32 event = sampler_event_in_schema(sampler, reading.items[i].event);
        struct event_total *total = &(*totals)[event];
        total->lost += sampler->descriptors.items[i].lost;
        if (event != reading.items[i].event)
            continue;
        count_add(&total->count, reading.items[i].count);
        total->id = reading.items[i].id;
    }
    return NULL;
}

/* As perf's, they have no time, which tells them from the kernel's. */
struct error *sampler_append_losses(struct sampler *sampler, struct output *records)
{
    AUTO_FREE struct event_total *totals = NULL;
    TRY(read_totals(sampler, &totals));
    for (size_t i = 0; i < schema_event_count(&sampler->schema); i++) {
        if (totals[i].lost <= sampler->told_lost[i])
            continue;
        size_t start = record_begin(records, PERF_RECORD_LOST_SAMPLES, 0);
        put_u64(records, totals[i].lost - sampler->told_lost[i]);
        record_end_with_id(records, start, &sampler->schema.formats.items[i].layout,
                           &(struct sample){.pid = NO_ID, .tid = NO_ID, .id = totals[i].id});
        sampler->told_lost[i] = totals[i].lost;
    }
    return NULL;
}

static void put_total(struct output *records, const struct event_total *total,
                      const struct sample_layout *layout, u64 now)
{
    bool is_group = layout->read_format & PERF_FORMAT_GROUP;
    size_t start = record_begin(records, PERF_RECORD_READ, 0);
    put_u64(records, TASK_OF_TOTALS);
    put_u64(records, is_group ? 1 : total->count.value);
    put_u64(records, total->count.enabled);
    put_u64(records, total->count.running);
    if (is_group)
        put_u64(records, total->count.value);
    put_u64(records, total->id);
    if (layout->read_format & PERF_FORMAT_LOST)
        put_u64(records, total->lost);
    record_end_with_id(records, start, layout,
                       &(struct sample){.pid = NO_ID, .tid = NO_ID, .id = total->id, .time = now});
}

struct error *sampler_append_totals(struct sampler *sampler, struct output *records)
{
    u64 now = sampler_now(sampler);
    AUTO_FREE struct event_total *totals = NULL;
    TRY(read_totals(sampler, &totals));
    for (size_t i = 0; i < schema_event_count(&sampler->schema); i++)
        if (totals[i].id)
            put_total(records, &totals[i], &sampler->schema.formats.items[i].layout, now);
    return NULL;
}
