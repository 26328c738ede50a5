#include "perfdata/features/features.h"
#include "perfdata/stat/stat_file.h"

void stat_setup_deinit(struct stat_setup *setup)
{
    FOR_EACH (name, &setup->thread_names)
        free(*name);
    map_deinit(&setup->thread_names);
    topology_deinit(&setup->topology);
    free(setup->subject);
}

struct stat_record stat_record_decode(struct cursor *body)
{
    struct stat_record stat = {.id = cursor_u64(body)};
    stat.cpu = (i32)cursor_u32(body);
    stat.thread = (i32)cursor_u32(body);
    stat.count.value = cursor_u64(body);
    stat.count.enabled = cursor_u64(body);
    stat.count.running = cursor_u64(body);
    return stat;
}

void cpu_map_decode(struct cursor *body, struct id_list *cpus)
{
    enum { LIST, MASK, RANGE };
    u16 encoding = cursor_u16(body);
    u16 count = cursor_u16(body);
    if (encoding == LIST) {
        for (u16 cpu; count-- && (cpu = cursor_u16(body), !body->overrun);)
            vector_push(cpus, cpu == UINT16_MAX ? NO_ID : cpu);
    } else if (encoding == MASK) {
        u16 word_size = cursor_u16(body);
        cursor_take(body, word_size == sizeof(u64) ? sizeof(u32) : 0);
        struct span mask = cursor_span(body, (u64)count * word_size);
        for (u32 cpu = 0; cpu < MIN(mask.size * 8, CPU_LIMIT); cpu++)
            if (mask.bytes[cpu / 8] & BIT(cpu % 8))
                vector_push(cpus, cpu);
    } else if (encoding == RANGE) {
        u32 first = cursor_u16(body);
        u32 last = cursor_u16(body);
        if (count & UINT8_MAX)
            vector_push(cpus, NO_ID);
        for (u32 cpu = first; cpu <= last && cpu < CPU_LIMIT; cpu++)
            vector_push(cpus, cpu);
    }
}

struct stat_reader {
    const struct recording *recording;
    struct stat_setup *setup;
    struct stat_listener listener;
    struct outcome_list outcomes;
    struct id_list tids;
    struct id_list cpus;
    struct reading reading;
    struct id_map counter_places; /* by event, and thread and CPU */
    bool has_final;
};

static void stat_reader_deinit(struct stat_reader *reader)
{
    reader->setup->outcomes = NULL;
    outcome_list_deinit(&reader->outcomes);
    id_list_deinit(&reader->tids);
    id_list_deinit(&reader->cpus);
    reading_deinit(&reader->reading);
    id_map_deinit(&reader->counter_places);
}

static void take_threads(struct stat_reader *reader, struct cursor *body)
{
    reader->tids.count = 0;
    for (u64 count = cursor_u64(body); count && !body->overrun; count--) {
        u32 tid = *vector_push(&reader->tids, (u32)cursor_u64(body));
        struct span name = cursor_span(body, THREAD_MAP_NAME_SIZE);
        AUTO_FREE char *text = memory_copy(name.size ? name.bytes : (const u8 *)"", name.size);
        text_replace(map_entry(&reader->setup->thread_names, 0, tid), text);
    }
}

static void take_config(struct stat_setup *setup, struct cursor *body)
{
    for (u64 count = cursor_u64(body); count && !body->overrun; count--) {
        u64 term = cursor_u64(body);
        u64 value = cursor_u64(body);
        if (term == STAT_CONFIG_AGGREGATION)
            setup->aggregation = value <= AGGREGATE_BY_THREAD ? (enum aggregation)value : AGGREGATE_ALL;
        else if (term == STAT_CONFIG_INTERVAL)
            setup->interval = (u32)value * NS_PER_MS;
        else if (term == STAT_CONFIG_SCALE)
            setup->is_unscaled = !value;
    }
}

static void take_count(struct stat_reader *reader, struct cursor *body)
{
    struct stat_record stat = stat_record_decode(body);
    u32 event = schema_find_id(&reader->recording->schema, stat.id);
    if (event == NO_ID)
        return;
    /* Some versions of perf give a CPU's place in the map instead of its number. */
    if (!id_list_contains(&reader->cpus, (u32)stat.cpu) && (u32)stat.cpu < reader->cpus.count)
        stat.cpu = (i32)reader->cpus.items[stat.cpu];
    i32 tid = (u32)stat.thread < reader->tids.count ? (i32)reader->tids.items[stat.thread] : -1;

    u32 place = id_map_intern(&reader->counter_places, event, (u64)(u32)stat.thread << 32 | (u32)stat.cpu,
                              (u32)reader->reading.count);
    if (place == reader->reading.count)
        vector_extend(&reader->reading, 1);
    /* perf leaves in a thread's time elsewhere, which must not be scaled. */
    if (tid != -1 && stat.cpu != -1 &&
        !event_group_can_rotate(reader->setup->events, reader->setup->events->events.items[event].group))
        stat.count.enabled = stat.count.running;
    reader->reading.items[place] = (struct counter_value){event, tid, stat.cpu, stat.id, .count = stat.count};
}

static void take_usage(struct stat_reader *reader)
{
    struct reading *reading = &reader->reading;
    const char *usage = feature_own_value(reader->recording, "usage");
    u64 *const fields[] = {&reading->user_time, &reading->system_time, &reading->peak_memory};
    reading->has_usage = usage && text_to_numbers(usage, fields, COUNT_OF(fields));
}

static struct error *take_round(struct stat_reader *reader, struct cursor *body)
{
    bool is_final = cursor_u64(body) == STAT_ROUND_FINAL;
    reader->reading.time = cursor_u64(body);
    reader->reading.duration = cursor_left(body) >= sizeof(u64) ? cursor_u64(body) : reader->reading.time;
    if (body->overrun || reader->has_final)
        return NULL;
    reader->has_final = is_final;
    if (is_final)
        take_usage(reader);
    return reader->listener.on_reading(reader->listener.context, &reader->reading, is_final);
}

static char *subject_of(const struct recording *recording)
{
    const char *own = feature_own_value(recording, "subject");
    if (own)
        return text_copy(own);
    SCOPED(text_list) words = {0};
    feature_command_line(recording, &words);
    AUTO_FREE char *command = text_list_join(&words, " ");
    return text_format("'%s'", words.count ? command : recording->name);
}

static void read_outcomes(const struct recording *recording, struct outcome_list *outcomes)
{
    struct cursor cursor = recording->features[FEATURE_COHORT];
    struct event_property property;
    while (feature_next_event_property(&cursor, schema_event_count(&recording->schema), &property)) {
        if (text_equal(property.key, KEY_NOT_PERMITTED))
            outcome_list_set(outcomes, property.event, EVENT_FORBIDDEN, property.value);
        else if (text_equal(property.key, KEY_NOT_SUPPORTED))
            outcome_list_set(outcomes, property.event, EVENT_UNSUPPORTED, property.value);
    }
}

struct error *stat_file_read(const struct recording *recording, struct stat_setup *setup,
                             struct stat_listener listener)
{
    *setup = (struct stat_setup){
        .events = &recording->schema.list, .subject = subject_of(recording), .aggregation = AGGREGATE_ALL};
    setup->covers_machine = feature_own_value(recording, "covers-machine") != NULL;
    feature_topology(recording, &setup->topology);
    SCOPED(stat_reader) reader = {.recording = recording, .setup = setup, .listener = listener};
    read_outcomes(recording, &reader.outcomes);
    setup->outcomes = &reader.outcomes;
    AUTO(record_stream) stream = recording_stream(recording);
    struct record_span span = {0};
    for (struct record next, *record = &next; record_stream_next(stream, &span, record);) {
        struct cursor body = record_body(record);
        if (record->type == RECORD_THREAD_MAP)
            take_threads(&reader, &body);
        else if (record->type == RECORD_CPU_MAP && !reader.cpus.count)
            cpu_map_decode(&body, &reader.cpus);
        else if (record->type == RECORD_STAT_CONFIG)
            take_config(setup, &body);
        else if (record->type == RECORD_STAT)
            take_count(&reader, &body);
        else if (record->type == RECORD_STAT_ROUND)
            TRY(take_round(&reader, &body));
        TRY(error_wrap(record_check(record, &body), "cannot read %s", recording->name));
    }
    TRY(recording_check(recording));
    if (!reader.has_final && !reader.reading.time)
        return error_new(ERROR_NO_SAMPLES, "%s has no counts: its run never got as far as a reading",
                         recording->name);
    take_usage(&reader);
    return reader.has_final ? NULL : listener.on_reading(listener.context, &reader.reading, true);
}
