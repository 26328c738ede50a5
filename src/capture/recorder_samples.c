/* How the recorder rewrites a sample on its way to the file. */
#include "capture/recorder.h"

void recorder_mark_binary(struct recorder *recorder, u32 id)
{
    if (id >= recorder->was_hit.count)
        vector_extend(&recorder->was_hit, id + 1 - recorder->was_hit.count);
    if (recorder->was_hit.items[id])
        return;
    recorder->was_hit.items[id] = true;
    struct binary *binary = recorder->binaries->items[id];
    bool is_in_mapping = binary->build_id.size && !binary_is_of_kernel(binary);
    struct build_id_record entry = {
        .pid = NO_ID, .build_id = keeper_keep(&recorder->keeper, binary), .path = binary->path};
    if (!entry.build_id.size)
        return;
    u16 mode = binary_is_of_kernel(binary) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    encode_build_id(description_body(&recorder->description, FEATURE_BUILD_ID), 0, &entry, mode);
    /* A pipe has no table at its end. */
    if (!is_in_mapping && recorder->writer->is_pipe)
        encode_build_id(&recorder->writer->records, RECORD_HEADER_BUILD_ID, &entry, mode);
}

static inline void mark_address(struct recorder *recorder, const struct stream_sample *sample, u32 mode,
                                u64 address)
{
    u32 binary = location_at(sample->tasks, sample->thread, mode, address).binary;
    if (UNLIKELY(binary >= recorder->was_hit.count || !recorder->was_hit.items[binary]))
        recorder_mark_binary(recorder, binary);
}

/* Inherited events give totals for each thread, of which perf up to 6.12 takes wrong differences. So the file
 * gets one running total for each id. */
static void rewrite_values(struct recorder *recorder, const struct stream_sample *sample, u8 *copy)
{
    const struct read_values *values = &sample->data->tail.values;
    for (size_t i = 0; i < values->count && values->count == sample->charge_count; i++) {
        u64 *total = map_entry(&recorder->totals, 0, read_values_at(values, i).id);
        *total += sample->charges[i].period;
        size_t offset = (size_t)(values->words.bytes - sample->record->bytes) +
                        i * values->words.count / values->count * sizeof(u64);
        memcpy(copy + offset, total, sizeof *total);
    }
}

static void put_range(struct output *records, const u8 *start, const u8 *end)
{
    output_bytes(records, start, (size_t)(end - start));
}

/* The kernel's part of the chain stays, the unwound part follows it, and the registers and the stack go. */
static void put_unwound(struct recorder *recorder, const struct stream_sample *sample)
{
    const struct record *record = sample->record;
    const struct sample_tail *tail = &sample->data->tail;
    const struct stack *stack = sample_stack(sample);
    struct output *records = &recorder->writer->records;
    size_t start = records->size, first = 0,
           room = (RECORD_SIZE_LIMIT - (record->size - tail->user_state.size)) / sizeof(u64);
    while (first < stack->count && stack->items[first].mode != PERF_RECORD_MISC_USER)
        first++;
    size_t extra = 1 + stack_end_markers(STACK_END_COUNT),
           count = MIN(stack->count - first, room - MIN(room, extra));
    enum stack_end end = count < stack->count - first ? STACK_TOO_DEEP : stack->end;
    size_t markers = count || (end == STACK_WHOLE && room >= extra) ? stack_end_markers(end) : 0;

    put_range(records, record->bytes, tail->callchain.bytes - sizeof(u64));
    put_u64(records, tail->callchain.count + (count > 0) + count + markers);
    output_bytes(records, tail->callchain.bytes, tail->callchain.count * sizeof(u64));
    if (count)
        put_u64(records, PERF_CONTEXT_USER);
    for (size_t i = 0; i < count + markers; i++)
        put_u64(records, i < count ? stack->items[first + i].address : PERF_CONTEXT_USER);
    put_range(records, tail->callchain.bytes + tail->callchain.count * sizeof(u64), tail->user_state.bytes);
    put_range(records, tail->user_state.bytes + tail->user_state.size, record->bytes + record->size);
    record_end(records, start);
    recorder->health.samples[end] += markers > 0;
}

struct error *recorder_write_sample(void *context, const struct stream_sample *sample)
{
    struct recorder *recorder = context;
    const struct sample *data = sample->data;
    struct output *records = &recorder->writer->records;
    u64 limit = recorder->settings.size_limit;
    if (limit && recorder->earlier_bytes + recorder->writer->size +
                         (recorder->writer->compressor ? 0 : records->size) >=
                     limit)
        recorder->is_full = true;
    if (recorder->is_full)
        return NULL;
    recorder->samples++;
    recorder->first_time = recorder->first_time ? recorder->first_time : data->time;
    recorder->last_time = data->time;

    mark_address(recorder, sample, data->cpu_mode, data->ip);
    const struct stack *stack = sample_stack(sample);
    FOR_EACH (address, stack)
        mark_address(recorder, sample, address->mode, address->address);

    size_t start = records->size;
    if (recorder->settings.unwinds && (data->fields & PERF_SAMPLE_STACK_USER))
        put_unwound(recorder, sample);
    else
        output_bytes(records, sample->record->bytes, sample->record->size);
    if (sample->is_leader_sampled)
        rewrite_values(recorder, sample, (u8 *)records->bytes + start);
    return NULL;
}
