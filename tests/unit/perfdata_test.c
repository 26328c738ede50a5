#include "../fuzz/targets.h"
#include "base/io/file.h"
#include "capture/record/backlog.h"
#include "replay/replay.h"
#include "replay/stacks/stack.h"
#include "support/recordings.h"
#include "support/test.h"
#include "symbols/jit/map.h"

struct seen {
    VECTOR(struct sample) samples;
    VECTOR(u64) addresses; /* of all their stacks */
};

static void seen_deinit(struct seen *seen)
{
    vector_deinit(&seen->samples);
    vector_deinit(&seen->addresses);
}

static struct error *keep_sample(void *context, const struct stream_sample *sample)
{
    struct seen *seen = context;
    vector_push(&seen->samples, *sample->data);
    const struct stack *stack = sample_stack(sample);
    FOR_EACH (frame, stack)
        vector_push(&seen->addresses, frame->address);
    return NULL;
}

static void read_back(const char *path, struct seen *seen)
{
    AUTO(recording) recording = NULL;
    assert_ok(recording_open(path, (struct watcher){0}, NULL, &recording));
    assert_int_equal(event_group_of(&recording->schema.list, 1)->size, 2);
    assert_string_equal(recording->schema.list.events.items[1].name, "page-faults");
    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){0}, &recording->binaries);
    AUTO(replay) replay = replay_create_for(recording, binaries, (struct replay_settings){0});
    replay_add_consumer(replay, (struct consumer){.context = seen, .take_sample = keep_sample});
    assert_ok(replay_recording(replay, recording, (struct time_window){0}, (struct watcher){0}));
}

/* Stretches of rising time, as ring buffers give, with no round markers. Each sample's ip repeats its time.
 */
static size_t shuffle_samples(struct output *records, u64 *seed)
{
    size_t count = 0;
    for (u64 stretches = 1 + random_below(seed, 40); stretches; stretches--) {
        u64 time = 1 + random_below(seed, 100000);
        for (u64 left = 1 + random_below(seed, random_below(seed, 2) ? 3 : 400); left; left--, count++) {
            time += random_below(seed, 500);
            made_up_sample(records,
                           &(struct sample){.id = 1 + random_below(seed, 2),
                                            .ip = time,
                                            .time = time,
                                            .pid = 7,
                                            .tid = 7,
                                            .period = count},
                           NULL, 0);
        }
    }
    return count;
}

static void assert_all_in_order(const struct seen *seen, size_t count)
{
    assert_int_equal(seen->samples.count, count);
    u64 periods = 0;
    FOR_EACH (sample, &seen->samples) {
        assert_int_equal(sample->ip, sample->time);
        if (sample > seen->samples.items)
            assert_true(sample[-1].time < sample->time ||
                        (sample[-1].time == sample->time && sample[-1].period < sample->period));
        periods += sample->period;
    }
    assert_int_equal(periods, count * (count - 1) / 2);
}

TEST(what_is_written_is_read_back_in_time_order_in_every_form)
{
    SCOPED(schema) schema;
    made_up_schema(&schema, MADE_UP_FIELDS);
    for (u64 round = 0, seed = 1; round < 40; round++) {
        SCOPED(output) records = {0};
        size_t count = shuffle_samples(&records, &seed);
        SCOPED(seen) seen = {0};
        read_back(made_up_recording(&schema, &records, round & 1, (int)(round & 2)), &seen);
        assert_all_in_order(&seen, count);
    }
}

/* A large file is indexed in parts, whose starts are guessed. */
TEST(neither_decoys_nor_records_of_tools_mislead_the_index_of_a_large_file)
{
    enum { COUNT = 3000, WORDS = 128, WORDS_OF_DECOY = 8 };
    SCOPED(schema) schema;
    made_up_schema(&schema, MADE_UP_FIELDS | PERF_SAMPLE_CALLCHAIN);
    u64 chain[WORDS];
    for (u64 round = 0, seed = 1; round < 12; round++) {
        u64 decoys_from = random_below(&seed, 2 * COUNT);
        u64 tool_at = random_below(&seed, 2 * COUNT);
        u64 earliest = UINT64_MAX;
        u64 latest = 0;
        SCOPED(output) records = {0};
        for (u64 i = 0, time = 0; i < COUNT; i++) {
            time = i % 300 ? time + random_below(&seed, 500) : 1 + random_below(&seed, 100000);
            earliest = MIN(earliest, time);
            latest = MAX(latest, time);
            for (size_t word = 0; word < WORDS; word++)
                chain[word] = i >= decoys_from && word % WORDS_OF_DECOY == 0
                                  ? WORDS_OF_DECOY * sizeof(u64) << 48 | PERF_RECORD_SAMPLE
                                  : BIT(40);
            made_up_sample(
                &records,
                &(struct sample){.id = 1, .ip = time, .time = time, .pid = 7, .tid = 7, .period = i}, chain,
                WORDS);
            if (i == tool_at)
                record_end(&records, record_begin(&records, RECORD_STAT_CONFIG, 0));
        }
        const char *path = made_up_recording(&schema, &records, round & 1, (int)(round & 2));
        SCOPED(seen) seen = {0};
        read_back(path, &seen);
        assert_all_in_order(&seen, COUNT);
        AUTO(recording) recording = NULL;
        assert_ok(recording_open(path, (struct watcher){0}, NULL, &recording));
        assert_int_equal(recording->first_time, earliest);
        assert_int_equal(recording->last_time, latest);
        assert_int_equal(recording->has_counts, tool_at < COUNT);
    }
}

/* Fetching them all first would touch pages throughout the file, and memory would grow with its size. */
TEST(a_count_of_losses_without_a_time_stays_in_its_place)
{
    SCOPED(schema) schema;
    made_up_schema(&schema, MADE_UP_FIELDS);
    SCOPED(output) records = {0};
    made_up_sample(&records, &(struct sample){.id = 1, .time = 5}, NULL, 0);
    size_t start = record_begin(&records, PERF_RECORD_LOST_SAMPLES, 0);
    put_u64(&records, 3);
    record_end_with_id(&records, start, &schema.formats.items[0].layout, &(struct sample){.id = 1});
    made_up_sample(&records, &(struct sample){.id = 1, .time = 6}, NULL, 0);

    AUTO(recording) recording = NULL;
    assert_ok(recording_open(made_up_recording(&schema, &records, false, 0), (struct watcher){0}, NULL,
                             &recording));
    AUTO(record_stream) stream = recording_stream(recording);
    struct record_span span = {0};
    SCOPED(id_list) types = {0};
    for (struct record record; record_stream_next(stream, &span, &record);)
        if (record.type < RECORD_FIRST_OF_TOOLS)
            vector_push(&types, record.type);
    const u32 expected[] = {PERF_RECORD_SAMPLE, PERF_RECORD_LOST_SAMPLES, PERF_RECORD_SAMPLE};
    assert_int_equal(types.count, COUNT_OF(expected));
    assert_memory_equal(types.items, expected, sizeof expected);
}

TEST(a_deferred_chain_completes_every_sample_with_its_cookie)
{
    SCOPED(schema) schema;
    made_up_schema(&schema, MADE_UP_FIELDS | PERF_SAMPLE_CALLCHAIN);
    SCOPED(output) records = {0};
    for (u64 time = 1; time <= 3; time++) {
        const u64 chain[] = {PERF_CONTEXT_KERNEL, 0x10 + time, CONTEXT_USER_DEFERRED,
                             time == 3 ? 0xdead : 0xc00c1e};
        made_up_sample(&records, &(struct sample){.id = 1, .time = time, .pid = 7, .tid = time == 3 ? 8 : 7},
                       chain, COUNT_OF(chain));
    }
    size_t start = record_begin(&records, RECORD_CALLCHAIN_DEFERRED, 0);
    const u64 body[] = {0xc00c1e, 2, 0x21, 0x22};
    output_bytes(&records, body, sizeof body);
    record_end_with_id(&records, start, &schema.formats.items[0].layout,
                       &(struct sample){.id = 1, .time = 4, .pid = 7, .tid = 7});

    SCOPED(seen) seen = {0};
    read_back(made_up_recording(&schema, &records, false, 0), &seen);
    const u64 expected[] = {0x11, 0x21, 0x22, 0x12, 0x21, 0x22, 0x13};
    assert_int_equal(seen.addresses.count, COUNT_OF(expected));
    assert_memory_equal(seen.addresses.items, expected, sizeof expected);
}

TEST(every_sample_field_is_found_in_its_place)
{
    struct perf_event_attr attr = {.sample_type = (BIT(25) - 1) & ~(u64)PERF_SAMPLE_WEIGHT,
                                   .read_format = PERF_FORMAT_ID,
                                   .sample_regs_user = 1,
                                   .sample_regs_intr = 3,
                                   .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | BIT(19)};
    const u64 words[] = {1,
                         2,
                         3,
                         4,
                         5,
                         1,
                         6,
                         7,
                         8,
                         /* read */ 9,
                         1,
                         /* chain */ 1,
                         10,
                         /* raw */ 4,
                         /* branches */ 1,
                         11,
                         12,
                         13,
                         0,
                         14,
                         /* registers */ 2,
                         15,
                         /* stack */ 8,
                         16,
                         8,
                         17,
                         18,
                         19,
                         /* registers */ 2,
                         20,
                         21,
                         22,
                         23,
                         24,
                         25,
                         /* aux */ 8,
                         26};
    SCOPED(output) bytes = {0};
    size_t start = record_begin(&bytes, PERF_RECORD_SAMPLE, 0);
    output_bytes(&bytes, words, sizeof words);
    record_end(&bytes, start);
    struct sample_layout layout;
    struct record record;
    struct sample sample = {0};
    assert_ok(sample_layout_init(&layout, &attr));
    assert_true(record_frame(&record, (const u8 *)bytes.bytes, bytes.size, 0));
    assert_ok(sample_decode(&layout, &record, &sample));
    assert_non_null(sample.tail.branch_counters.bytes);
    ASSUME(sample.tail.branch_counters.bytes);
    assert_true(sample.period == 8 && words_at(sample.tail.branch_counters, 0) == 14 &&
                sample.tail.weight == 17 && sample.tail.code_page_size == 25);
    assert_int_equal(load_u64(sample.tail.aux.bytes), 26);
    attr.sample_type |= BIT(40);
    assert_fails(sample_layout_init(&layout, &attr), ERROR_UNSUPPORTED_FORMAT, "bit 40");
}

struct slow_worker {
    pthread_mutex_t gate;
    u64 samples;
    u64 lost;
    u64 comms;
};

static struct error *count_kept(void *context, const struct record *record)
{
    struct slow_worker *worker = context;
    worker->samples += record->type == PERF_RECORD_SAMPLE;
    worker->comms += record->type == PERF_RECORD_COMM;
    worker->lost +=
        record->type == PERF_RECORD_LOST_SAMPLES ? load_u64(record->bytes + RECORD_HEADER_SIZE) : 0;
    return NULL;
}

static struct error *take_slowly(void *context, struct round *round, int mark)
{
    struct slow_worker *worker = context;
    pthread_mutex_lock(&worker->gate);
    pthread_mutex_unlock(&worker->gate);
    return round_visit(round, (struct record_sink){worker, count_kept});
}

TEST(a_stalled_disk_costs_counted_samples_and_never_a_task_record)
{
    SCOPED(schema) schema;
    made_up_schema(&schema, MADE_UP_FIELDS);
    struct slow_worker worker = {.gate = PTHREAD_MUTEX_INITIALIZER};
    AUTO(backlog) backlog = NULL;
    pthread_mutex_lock(&worker.gate);
    assert_ok(backlog_create(&schema, 10000, (struct backlog_worker){&worker, take_slowly}, &backlog));
    SCOPED(round) round = {0};
    for (u64 time = 1; time <= 5000; time++) {
        made_up_sample(&round.first, &(struct sample){.id = 1 + time % 2, .time = time}, NULL, 0);
        if (time % 100)
            continue;
        encode_comm(&round.first, &schema.formats.items[0].layout,
                    &(struct comm_record){1, 1, "name", false});
        assert_true(backlog_add(backlog, &round, 0));
    }
    pthread_mutex_unlock(&worker.gate);
    assert_ok(backlog_finish(backlog));
    assert_true(worker.comms == 50 && worker.samples + worker.lost == 5000 && worker.lost > 4000 &&
                worker.samples >= 200);
}

static void mutate_and_run(const char *target, struct span seed_bytes, int rounds)
{
    static const u8 extremes[] = {0, 1, 0x7f, 0x80, 0xff};
    u64 seed = 1;
    for (int round = 0; round < rounds; round++) {
        size_t size = random_below(&seed, 8) ? seed_bytes.size : 1 + random_below(&seed, seed_bytes.size);
        AUTO_FREE u8 *bytes = memory_copy(seed_bytes.bytes, size);
        for (u64 changes = 1 + random_below(&seed, 6); changes; changes--)
            bytes[random_below(&seed, size)] = random_below(&seed, 2)
                                                   ? (u8)random_next(&seed)
                                                   : extremes[random_below(&seed, sizeof extremes)];
        fuzz_target_named(target)->run((struct span){bytes, size});
    }
}

/* What it checks is that the sanitizers, and the time limit, have nothing to say. */
TEST(mutated_input_does_no_harm)
{
    SCOPED(schema) schema;
    made_up_schema(&schema, MADE_UP_FIELDS | PERF_SAMPLE_CALLCHAIN);
    SCOPED(output) records = {0};
    encode_comm(&records, &schema.formats.items[0].layout, &(struct comm_record){7, 7, "name", true});
    encode_mmap(&records, &schema.formats.items[0].layout,
                &(struct mmap_record){7, 7, 0x1000, 0x1000, .path = "/made/up"}, PERF_RECORD_MISC_USER);
    for (u64 time = 1; time < 30; time++)
        made_up_sample(&records,
                       &(struct sample){.id = 1 + time % 2,
                                        .ip = 0x1000 + time,
                                        .time = time,
                                        .pid = 7,
                                        .tid = 7,
                                        .period = 9,
                                        .cpu_mode = PERF_RECORD_MISC_USER},
                       (const u64[]){PERF_CONTEXT_USER, 0x1000 + time, 0x1100 + time % 3}, 3);
    for (int form = 0; form < 3; form++) {
        AUTO_FREE char *bytes = NULL;
        size_t size;
        assert_ok(file_read(made_up_recording(&schema, &records, form == 1, form == 2), &bytes, &size));
        mutate_and_run("recording", (struct span){(const u8 *)bytes, size}, 700);
    }
    static const char *const texts[][2] = {
        {"events", "g{cycles:u,faults/period=3/k}:S,mem:0x10/8:w"},
        {"formula", "-(a + 1e3) / b * 2"},
        {"tables", "[{\"EventName\": \"a.b\", \"EventCode\": \"0x2\"}, {\"MetricName\": \"m\", "
                   "\"MetricExpr\": \"max(a.b, 1) if #smt_on else cpu@a.b@\", \"ScaleUnit\": \"1%\"}]"},
        {"address", "clickhouses://[::1]:8443/db?a=b%20c&label.since=1&since=2026-03-01T12:30&until=1h"},
        {"jit", "1000 20 one\n1010 8 two\n"},
        {"kallsyms", "ffff T _text\nfffa t open [ext4]\n"}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        mutate_and_run(texts[i][0], (struct span){(const u8 *)texts[i][1], strlen(texts[i][1])}, 300);

    /* The header, a name, a program, the index, and one function's record. */
    static const u32 go_table[] = {0xfffffff1, 0x08010000, 1, 0,  1, 0,  0x1000, 0,   72,         0, 72,
                                   0,          72,         0, 76, 0, 80, 0,      'f', 0x00200400, 0, 12,
                                   32,         0,          0, 0,  0, 1,  1,      1,   3,          0, 1,
                                   0x04000000, 1,          1, 1,  0, 0,  0,      72};
    mutate_and_run("go", (struct span){(const u8 *)go_table, sizeof go_table}, 1000);
    /* The header, one slot, two columns, and one unit's offsets and sizes. */
    static const u32 package_index[] = {5, 2, 1, 1, 7, 0, 1, 1, 8, 0, 4, 8, 40};
    mutate_and_run("split", (struct span){(const u8 *)package_index, sizeof package_index}, 1000);
}

TEST(in_a_jit_map_later_lines_cover_earlier_ones)
{
    static const char text[] =
        "\xef\xbb\xbf"
        "100 100 wide\r\n  0x140 20 narrow one \n\nnonsense\n1f0 30 late\n300 0 empty\n";
    SCOPED(symbol_table) table = {0};
    jit_map_parse((struct span){(const u8 *)text, sizeof text - 1}, &table);
    assert_string_equal(symbol_table_find(&table, 0x13f)->name, "wide");
    assert_string_equal(symbol_table_find(&table, 0x140)->name, "narrow one");
    assert_string_equal(symbol_table_find(&table, 0x160)->name, "wide");
    assert_string_equal(symbol_table_find(&table, 0x1f0)->name, "late");
    assert_null(symbol_table_find(&table, 0x300));
}
