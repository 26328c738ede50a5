#include "replay/stages/held_samples.h"

enum { MOST_HELD_BYTES = 1 << 20 };

struct held_sample {
    size_t start; /* in `records` */
    struct charge charge;
    bool spans_gap;
};

bool held_samples_add(struct held_samples *held, const struct stream_sample *sample)
{
    if (held->records.size > MOST_HELD_BYTES)
        return false;
    vector_push(held, (struct held_sample){held->records.size, sample->charges[0], sample->spans_gap});
    output_bytes(&held->records, sample->record->bytes, sample->record->size);
    return true;
}

void held_samples_deinit(struct held_samples *held)
{
    vector_deinit(held);
    output_deinit(&held->records);
}

struct error *held_samples_restore(const struct held_samples *held, size_t index,
                                   const struct stage_context *context, struct restored_sample *restored)
{
    const struct held_sample *own = &held->items[index];
    *restored = (struct restored_sample){.charge = own->charge};
    record_frame(&restored->record, (const u8 *)held->records.bytes + own->start,
                 held->records.size - own->start, 0);
    struct sample *data = &restored->data;
    TRY(sample_decode(&context->schema->formats.items[own->charge.event].layout, &restored->record, data));
    data->period = own->charge.period;
    restored->sample = (struct stream_sample){.record = &restored->record,
                                              .data = data,
                                              .tasks = context->tasks,
                                              .thread = tasks_thread(context->tasks, data->pid, data->tid),
                                              .event = own->charge.event,
                                              .spans_gap = own->spans_gap,
                                              .charges = &restored->charge,
                                              .charge_count = 1};
    return NULL;
}
