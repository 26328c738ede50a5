#include "perfdata/stat/stat_file.h"

/* Events that were never opened have no id from the kernel, and get one far from any of its own. */
static u64 id_of(u64 id, size_t event)
{
    return id ? id : BIT(62) + event;
}

static struct error *put_thread_map(struct stat_writer *file, const struct stat_setup *setup,
                                    const struct reading *counters)
{
    enum { LIMIT = (RECORD_SIZE_LIMIT - 2 * sizeof(u64)) / (sizeof(u64) + THREAD_MAP_NAME_SIZE) };
    SCOPED(id_list) tids = {0};
    FOR_EACH (counter, counters)
        if (id_map_intern(&file->thread_places, 0, (u32)counter->tid, (u32)tids.count) == tids.count)
            vector_push(&tids, (u32)counter->tid);
    if (tids.count > LIMIT)
        return error_new(ERROR_PAST_LIMIT, "a stat file has room for %d threads, and there are %zu", LIMIT,
                         tids.count);

    struct output *output = &file->writer->records;
    size_t start = record_begin(output, RECORD_THREAD_MAP, 0);
    put_u64(output, tids.count);
    FOR_EACH (tid, &tids) {
        char *const *name = map_find(&setup->thread_names, 0, *tid);
        AUTO_FREE char *cut = text_format("%.*s", THREAD_MAP_NAME_SIZE - 1, name ? *name : "");
        put_u64(output, (u64)(i32)*tid);
        put_text(output, cut, THREAD_MAP_NAME_SIZE);
    }
    record_end(output, start);
    return NULL;
}

static void put_cpu_map(struct output *output, const struct reading *counters)
{
    SCOPED(id_list) cpus = {0};
    FOR_EACH (counter, counters)
        vector_push(&cpus, (u32)(counter->cpu + 1));
    id_list_sort_unique(&cpus);
    size_t start = record_begin(output, RECORD_CPU_MAP, 0);
    put_u16(output, 0); /* as a list */
    put_u16(output, (u16)cpus.count);
    FOR_EACH (cpu, &cpus)
        put_u16(output, (u16)(*cpu - 1));
    record_end(output, start);
}

static void put_config(struct output *output, const struct stat_setup *setup)
{
    const u64 terms[][2] = {
        {STAT_CONFIG_AGGREGATION, setup->aggregation},
        {STAT_CONFIG_INTERVAL, round_up(setup->interval, NS_PER_MS) / NS_PER_MS},
        {STAT_CONFIG_SCALE, !setup->is_unscaled},
    };
    size_t start = record_begin(output, RECORD_STAT_CONFIG, 0);
    put_u64(output, COUNT_OF(terms));
    output_bytes(output, terms, sizeof terms);
    record_end(output, start);
}

static void describe_outcomes(struct description *description, const struct outcome_list *outcomes)
{
    for (size_t i = 0; i < outcomes->count; i++) {
        const struct event_outcome *outcome = &outcomes->items[i];
        if (outcome->status == EVENT_OPENED)
            continue;
        AUTO_FREE char *key = text_format(
            "event.%zu.%s", i, outcome->status == EVENT_FORBIDDEN ? KEY_NOT_PERMITTED : KEY_NOT_SUPPORTED);
        description_set(description, key, "%s", outcome->reason);
    }
}

struct error *stat_writer_begin(struct stat_writer *file, const struct stat_setup *setup,
                                const struct reading *counters, char *const *command_line)
{
    TRY(schema_init_from(&file->schema, setup->events));
    FOR_EACH (counter, counters)
        schema_add_id(&file->schema, counter->event, id_of(counter->id, counter->event));
    for (u32 i = 0; i < schema_event_count(&file->schema); i++) {
        /* perf wants a field by which to tell the events apart, although there are no samples. */
        file->schema.list.events.items[i].attr.sample_type = PERF_SAMPLE_IDENTIFIER;
        if (!file->schema.formats.items[i].ids.count)
            schema_add_id(&file->schema, i, id_of(0, i));
    }
    describe_machine(&file->description, command_line);
    describe_clock(&file->description, CLOCK_MONOTONIC);
    TRY(describe_events(&file->description, &file->schema));
    describe_outcomes(&file->description, setup->outcomes);
    description_body(&file->description, FEATURE_STAT);
    description_set(&file->description, "subject", "%s", setup->subject);
    if (setup->covers_machine)
        description_set(&file->description, "covers-machine", "1");
    TRY(writer_begin(file->writer, &file->schema, &file->description));

    TRY(put_thread_map(file, setup, counters));
    put_cpu_map(&file->writer->records, counters);
    put_config(&file->writer->records, setup);
    return writer_flush(file->writer, false);
}

struct error *stat_writer_add(struct stat_writer *file, const struct reading *reading, bool is_final)
{
    struct output *output = &file->writer->records;
    FOR_EACH (counter, reading) {
        size_t start = record_begin(output, RECORD_STAT, 0);
        put_u64(output, id_of(counter->id, counter->event));
        put_u32(output, (u32)counter->cpu);
        put_u32(output, id_map_find(&file->thread_places, 0, (u32)counter->tid));
        output_bytes(output, &counter->count, sizeof counter->count);
        record_end(output, start);
    }
    size_t start = record_begin(output, RECORD_STAT_ROUND, 0);
    put_u64(output, is_final ? STAT_ROUND_FINAL : STAT_ROUND_INTERVAL);
    put_u64(output, reading->time);
    if (reading->duration != reading->time)
        put_u64(output, reading->duration);
    record_end(output, start);
    TRY(writer_flush(file->writer, false));
    return writer_publish(file->writer);
}

struct error *stat_writer_finish(struct stat_writer *file, const struct reading *last)
{
    if (last->has_usage)
        description_set(&file->description, "usage", "%llu %llu %llu", last->user_time, last->system_time,
                        last->peak_memory);
    return writer_finish(file->writer, &file->description);
}

void stat_writer_deinit(struct stat_writer *file)
{
    writer_cleanup(&file->writer);
    description_deinit(&file->description);
    schema_deinit(&file->schema);
    id_map_deinit(&file->thread_places);
}
