#include "capture/record/sample_encoder.h"

#include "perfdata/write/encode.h"

/* The unwound part of a call chain. In the file it is PERF_CONTEXT_USER, the frames, and the markers that say
 * how the stack ended. */
struct user_chain {
    const struct stack_address *frames;
    size_t frame_count;
    enum stack_end end;
    size_t marker_count; /* 0 if there is nothing to mark, or no room */
};

static size_t user_chain_words(const struct user_chain *chain)
{
    size_t context_words = chain->frame_count ? 1 : 0;
    return context_words + chain->frame_count + chain->marker_count;
}

/* The words that a sample can take on once its registers and its copy of the stack have gone. */
static size_t room_left(const struct stream_sample *sample)
{
    size_t size_without_stack = sample->record->size - sample->data->tail.user_state.size;
    return (RECORD_SIZE_LIMIT - size_without_stack) / sizeof(u64);
}

static struct user_chain user_chain_that_fits(const struct stack *stack, size_t room)
{
    size_t first = 0;
    while (first < stack->count && stack->items[first].mode != PERF_RECORD_MISC_USER)
        first++;
    struct user_chain chain = {.frames = first < stack->count ? &stack->items[first] : NULL,
                               .frame_count = stack->count - first,
                               .end = stack->end};

    size_t most_other_words = 1 + stack_end_markers(STACK_END_COUNT);
    size_t room_for_frames = room - MIN(room, most_other_words);
    if (chain.frame_count > room_for_frames) {
        chain.frame_count = room_for_frames;
        chain.end = STACK_TOO_DEEP;
    }
    bool is_whole_kernel_stack = chain.end == STACK_WHOLE && room >= most_other_words;
    if (chain.frame_count || is_whole_kernel_stack)
        chain.marker_count = stack_end_markers(chain.end);
    return chain;
}

static void put_range(struct output *records, const u8 *start, const u8 *end)
{
    output_bytes(records, start, (size_t)(end - start));
}

static void put_fields_before_chain(struct output *records, const struct stream_sample *sample)
{
    const u8 *length_of_chain = sample->data->tail.callchain.bytes - sizeof(u64);
    size_t start = records->size;
    put_range(records, sample->record->bytes, length_of_chain);

    /* A stage may have moved the sample to an interpreted function. */
    size_t place_of_ip =
        RECORD_HEADER_SIZE + (sample->data->fields & PERF_SAMPLE_IDENTIFIER ? sizeof(u64) : 0);
    if (sample->data->fields & PERF_SAMPLE_IP)
        memcpy(records->bytes + start + place_of_ip, &sample->data->ip, sizeof(u64));
}

static void put_addresses(struct output *records, const struct stack_address *frames, size_t count)
{
    char *words = output_reserve(records, count * sizeof(u64));
    for (size_t i = 0; i < count; i++)
        memcpy(words + i * sizeof(u64), &frames[i].address, sizeof(u64));
    records->size += count * sizeof(u64);
}

static void put_chain(struct output *records, struct words kernel_chain, const struct user_chain *user_chain)
{
    put_u64(records, kernel_chain.count + user_chain_words(user_chain));
    output_bytes(records, kernel_chain.bytes, kernel_chain.count * sizeof(u64));
    if (user_chain->frame_count)
        put_u64(records, PERF_CONTEXT_USER);
    put_addresses(records, user_chain->frames, user_chain->frame_count);
    for (size_t i = 0; i < user_chain->marker_count; i++)
        put_u64(records, PERF_CONTEXT_USER);
}

/* All but the registers and the copy of the stack. */
static void put_fields_after_chain(struct output *records, const struct stream_sample *sample)
{
    const struct sample_tail *tail = &sample->data->tail;
    const u8 *end_of_chain = tail->callchain.bytes + tail->callchain.count * sizeof(u64);
    const u8 *end_of_record = sample->record->bytes + sample->record->size;
    put_range(records, end_of_chain, tail->user_state.bytes);
    put_range(records, tail->user_state.bytes + tail->user_state.size, end_of_record);
}

static void put_unwound(struct sample_encoder *encoder, const struct stream_sample *sample,
                        const struct stack *stack, struct output *records)
{
    struct user_chain chain = user_chain_that_fits(stack, room_left(sample));
    size_t start = records->size;
    put_fields_before_chain(records, sample);
    put_chain(records, chain_kernel_part(sample->data->tail.callchain), &chain);
    put_fields_after_chain(records, sample);
    record_end(records, start);
    if (chain.marker_count)
        encoder->health.samples[chain.end]++;
}

/* Inherited events give totals for each thread, of which perf up to 6.12 takes wrong differences. So the file
 * gets one running total for each id. `copy` is the sample as it lies in the file. */
static void rewrite_values(struct sample_encoder *encoder, const struct stream_sample *sample, u8 *copy)
{
    const struct read_values *values = &sample->data->tail.values;
    if (!values->count || values->count != sample->charge_count)
        return;
    u8 *first_value = copy + (values->words.bytes - sample->record->bytes);
    size_t bytes_each = values->words.count / values->count * sizeof(u64);
    for (size_t i = 0; i < values->count; i++) {
        u64 *total = map_entry(&encoder->totals, 0, read_values_at(values, i).id);
        *total += sample->charges[i].period;
        memcpy(first_value + i * bytes_each, total, sizeof *total);
    }
}

void sample_encoder_put(struct sample_encoder *encoder, const struct stream_sample *sample,
                        const struct stack *stack, struct output *records)
{
    size_t start = records->size;
    if (encoder->unwinds && (sample->data->fields & PERF_SAMPLE_STACK_USER))
        put_unwound(encoder, sample, stack, records);
    else
        output_bytes(records, sample->record->bytes, sample->record->size);
    if (sample->is_leader_sampled)
        rewrite_values(encoder, sample, (u8 *)records->bytes + start);
}

void sample_encoder_restart(struct sample_encoder *encoder)
{
    map_deinit(&encoder->totals);
}

void sample_encoder_deinit(struct sample_encoder *encoder)
{
    map_deinit(&encoder->totals);
}
