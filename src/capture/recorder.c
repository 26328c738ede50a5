#include "capture/recorder.h"

#include "profile/places.h"
#include "symbols/locate.h"

struct error *recorder_create(const struct recorder_settings *settings, struct recorder **recorder)
{
    AUTO(recorder) created = NEW(struct recorder);
    created->settings = *settings;
    TRY(writer_open(settings->path, settings->compression_level, &created->writer));
    *recorder = TAKE(created);
    return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
    replay_deinit(&recorder->replay);
    binary_set_cleanup(&recorder->binaries);
    round_sorter_deinit(&recorder->sorter);
    description_deinit(&recorder->description);
    writer_cleanup(&recorder->writer);
    schema_deinit(&recorder->stored);
    vector_deinit(&recorder->was_hit);
    map_deinit(&recorder->totals);
    free(recorder);
}

static void note_binary(struct recorder *recorder, struct binary *binary)
{
    struct build_id_record entry = {
        .pid = NO_ID, .build_id = locate_live_build_id(binary), .path = binary->path};
    if (!entry.build_id.size)
        return;
    struct writer *writer = recorder->writer;
    u16 mode = binary_is_of_kernel(binary) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    encode_build_id(description_body(&recorder->description, FEATURE_BUILD_ID), 0, &entry, mode);
    /* Where the mapping did not carry it, it must not wait for an end that a pipe or a killed recorder lacks.
     */
    if (!binary->build_id.size && writer->is_pipe)
        encode_build_id(&writer->records, RECORD_HEADER_BUILD_ID, &entry, mode);
}

static inline void mark_binary(struct recorder *recorder, u32 binary)
{
    if (UNLIKELY(binary >= recorder->was_hit.count))
        vector_extend(&recorder->was_hit, binary + 1 - recorder->was_hit.count);
    if (UNLIKELY(!recorder->was_hit.items[binary]))
        note_binary(recorder, recorder->binaries->items[binary]);
    recorder->was_hit.items[binary] = true;
}

static void mark_address(struct recorder *recorder, const struct hit *hit, u32 mode, u64 address)
{
    mark_binary(recorder, location_at(&recorder->replay.tasks, hit->thread, mode, address).binary);
}

static void mark_chain(struct recorder *recorder, const struct hit *hit, struct words chain)
{
    u32 mode = hit->sample->cpu_mode;
    for (size_t i = 0; i < chain.count; i++) {
        u64 address = words_at(chain, i);
        if (address >= PERF_CONTEXT_MAX)
            mode = cpu_mode_of_context(address);
        else
            mark_address(recorder, hit, mode, address);
    }
}

/* Inherited events give totals for each thread, of which perf up to 6.12 takes wrong differences. So the file
 * gets one running total for each id. */
static void rewrite_values(struct recorder *recorder, const struct hit *hit, u8 *copy)
{
    const struct read_values *values = &hit->sample->tail.values;
    for (size_t i = 0; i < values->count && values->count == hit->charge_count; i++) {
        u64 *total = map_entry(&recorder->totals, 0, read_values_at(values, i).id);
        *total += hit->charges[i].period;
        size_t offset = (size_t)(values->words.bytes - hit->record->bytes) +
                        i * values->words.count / values->count * sizeof(u64);
        memcpy(copy + offset, total, sizeof *total);
    }
}

static struct error *write_sample(void *context, const struct hit *hit)
{
    struct recorder *recorder = context;
    const struct sample *sample = hit->sample;
    struct output *records = &recorder->writer->records;
    recorder->first_time = recorder->first_time ? recorder->first_time : sample->time;
    recorder->last_time = sample->time;
    mark_address(recorder, hit, sample->cpu_mode, sample->ip);
    mark_chain(recorder, hit, sample->tail.callchain);

    size_t start = records->size;
    output_bytes(records, hit->record->bytes, hit->record->size);
    if (hit->is_leader_sampled)
        rewrite_values(recorder, hit, (u8 *)records->bytes + start);
    return NULL;
}

static struct error *write_record(void *context, const struct record *record)
{
    struct recorder *recorder = context;
    output_bytes(&recorder->writer->records, record->bytes, record->size);
    for (size_t i = recorder->was_hit.count;
         recorder->settings.all_build_ids && i < recorder->binaries->count; i++)
        mark_binary(recorder, (u32)i);
    return NULL;
}

static struct error *plan_stored_schema(struct recorder *recorder)
{
    TRY(schema_init_from(&recorder->stored, &recorder->live->list));
    for (u32 i = 0; i < schema_event_count(recorder->live); i++) {
        struct perf_event_attr *attr = &recorder->stored.list.events.items[i].attr;
        attr->inherit &= !(attr->sample_type & PERF_SAMPLE_READ);
        FOR_EACH (id, &recorder->live->formats.items[i].ids)
            schema_add_id(&recorder->stored, i, *id);
    }
    return NULL;
}

struct error *recorder_begin(struct recorder *recorder, const struct schema *live)
{
    recorder->live = recorder->sorter.schema = live;
    recorder->binaries = binary_set_create(&(struct symbol_settings){0}, NULL);
    replay_init(&recorder->replay, live, recorder->binaries,
                (struct listener){recorder, write_sample, write_record});
    TRY(plan_stored_schema(recorder));
    describe_machine(&recorder->description, recorder->settings.command_line);
    TRY(describe_events(&recorder->description, &recorder->stored));
    if (schema_sample_fields(live) & PERF_SAMPLE_BRANCH_STACK)
        description_body(&recorder->description, FEATURE_BRANCH_STACK);
    return writer_begin(recorder->writer, &recorder->stored, &recorder->description);
}

static struct error *take_record(void *context, const struct record *record)
{
    return replay_record(&((struct recorder *)context)->replay, record);
}

struct error *recorder_add_round(struct recorder *recorder, struct output *round)
{
    TRY(round_sorter_add(&recorder->sorter, round, (struct record_sink){recorder, take_record}));
    return writer_flush(recorder->writer, true);
}

struct error *recorder_finish(struct recorder *recorder, const struct output *totals)
{
    SCOPED(output) nothing = {0};
    TRY(recorder_add_round(recorder, &nothing));
    TRY(records_visit(totals, (struct record_sink){recorder, take_record}));
    struct output *times = description_body(&recorder->description, FEATURE_SAMPLE_TIME);
    put_u64(times, recorder->first_time);
    put_u64(times, recorder->last_time);
    return writer_finish(recorder->writer, &recorder->description);
}
