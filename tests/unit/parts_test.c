/* A recording that is indexed and built in parts, on several threads, gives what was put into it. */
#include "base/text.h"
#include "base/threads/distinct.h"
#include "base/threads/parallel.h"
#include "profile/build/parts.h"
#include "support/recordings.h"
#include "support/samples.h"
#include "support/test.h"

enum { SAMPLES = 60000, THREADS = 3, FIRST_TID = 7, PERIOD = 5, SMALL = 1024 };

/* The threads take turns, with one sample in each nanosecond. Only the last record is a switch. */
static const char *write_large_recording(void)
{
    SCOPED(schema) schema;
    made_up_schema(&schema, MADE_UP_FIELDS | PERF_SAMPLE_CALLCHAIN);
    SCOPED(output) records = {0};
    for (u32 i = 0; i < SAMPLES; i++) {
        u32 tid = FIRST_TID + i % THREADS;
        struct sample sample = {.id = 1,
                                .ip = 0x1000,
                                .time = 1 + i,
                                .pid = FIRST_TID,
                                .tid = tid,
                                .period = PERIOD,
                                .cpu_mode = PERF_RECORD_MISC_USER};
        made_up_sample(&records, &sample, (const u64[]){PERF_CONTEXT_USER, 0x1000, 0x2000}, 3);
    }
    size_t start = record_begin(&records, PERF_RECORD_SWITCH, 0);
    record_end_with_id(&records, start, &schema.formats.items[0].layout,
                       &(struct sample){.id = 1, .pid = FIRST_TID, .tid = FIRST_TID, .time = SAMPLES});
    assert_true(parallel_is_worth_cutting(records.size));
    return made_up_recording(&schema, &records, false, 0);
}

static void use_threads(const char *count)
{
    assert_int_equal(setenv("COHORT_THREADS", count, true), 0);
}

TEST(the_parts_of_a_large_recording_hold_each_sample_once)
{
    use_threads("4");
    AUTO(recording) recording = NULL;
    assert_ok(recording_open(write_large_recording(), (struct watcher){0}, NULL, &recording));
    assert_int_equal(recording->first_time, 1);
    assert_int_equal(recording->last_time, SAMPLES);
    assert_true(recording->has_switches);

    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){0}, &recording->binaries);
    struct profile_settings settings = {.stacks = STACKS_KEPT, .lists_samples = true};
    profile_settings_want(&settings, DIMENSION_TID);
    AUTO(profile) profile = NULL;
    assert_ok(profile_build(recording, binaries, &settings, (struct watcher){0}, &profile));
    assert_int_equal(profile_sample_counts(profile)->samples, SAMPLES);

    assert_true(recording->index.cuts.count > 0);
    assert_int_equal(profile_entries(profile)->count, THREADS);
    u64 periods[THREADS] = {0};
    FOR_EACH (entry, profile_entries(profile))
        periods[thread_value_tid(profile_context_value(profile, entry->context, DIMENSION_TID)) -
                FIRST_TID] += entry->weight.period;
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(periods[i], SAMPLES / THREADS * PERIOD);

    assert_int_equal(profile_samples(profile)->count, SAMPLES);
    FOR_EACH (sample, profile_samples(profile)) {
        const struct entry *entry = &profile_entries(profile)->items[sample->entry];
        assert_int_equal(thread_value_tid(profile_context_value(profile, entry->context, DIMENSION_TID)),
                         FIRST_TID + (sample->time - 1) % THREADS);
    }
}

TEST(each_view_is_the_same_from_parts_as_from_the_whole)
{
    AUTO(samples) samples = samples_create("cpu-clock");
    /* The early threads have no names, so only the early part meets them. */
    samples_add(samples, "main;parse;read", .tid = 101, .times = 2000, .period = 3);
    samples_add(samples, "main;parse", .tid = 102, .times = 1000);
    samples_name_thread(samples, 103, "writer");
    samples_add(samples, "main;print;write", .tid = 103, .times = 3000, .period = 5);
    samples_add(samples, "main;parse;read", .times = 2000);
    use_threads("7");
    static const char *const views[] = {"report --stdio -n --sort comm,sym", "export --format folded",
                                        "report --stdio --comms writer -g none"};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        parallel_set_smallest_to_cut(UINT64_MAX);
        AUTO_FREE char *whole = text_copy(samples_show(samples, views[i]));
        assert_contains(whole, "write");
        parallel_set_smallest_to_cut(SMALL);
        assert_string_equal(samples_show(samples, views[i]), whole);
    }
}

/* Many stacks weigh the same, so that their order shows. Some are long, and share only a part of the way. */
static void add_varied_samples(struct samples *samples)
{
    enum { COUNT = 4000, FUNCTIONS = 23, DEEPEST = 40, RENAMED_TID = 105 };
    u64 state = 1;
    for (u32 i = 0; i < COUNT; i++) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        u64 depth = bit_field(state, 40, 16) % DEEPEST;
        SCOPED(output) stack = {0};
        for (u64 level = 0; level < depth; level++)
            output_format(&stack, "f%llu;", level % FUNCTIONS);
        output_format(&stack, "f%llu+%llu", bit_field(state, 20, 16) % FUNCTIONS, bit_field(state, 60, 2));
        samples_add(samples, output_peek(&stack), .tid = i < COUNT / 10 ? RENAMED_TID : 101 + i % 3);
        if (i == COUNT / 2)
            samples_lose(samples, 9);
    }
    samples_name_thread(samples, RENAMED_TID, "renamed-late");
}

TEST(each_view_is_the_same_on_any_number_of_threads)
{
    AUTO(samples) samples = samples_create("cpu-clock");
    add_varied_samples(samples);
    parallel_set_smallest_to_cut(SMALL);
    static const char *const views[] = {
        "report --stdio", "report --stdio -g none --no-children --sort tid,sym", "export --format folded"};
    static const char *const counts[] = {"2", "7", "32"};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        use_threads("1");
        AUTO_FREE char *alone = text_copy(samples_show(samples, views[i]));
        assert_contains(alone, "f22");
        for (size_t j = 0; j < COUNT_OF(counts); j++) {
            use_threads(counts[j]);
            assert_string_equal(samples_show(samples, views[i]), alone);
        }
    }
    assert_contains(samples_show(samples, "report --stdio -g none --sort tid"), "renamed-late");
}

TEST(squares_of_long_periods_are_rounded_once_however_many_parts_there_are)
{
    enum { COUNT = 5000, LONG_PERIOD = 123456789 };
    AUTO(samples) samples = samples_create("cpu-clock");
    samples_add(samples, "main", .times = COUNT, .period = LONG_PERIOD);
    parallel_set_smallest_to_cut(SMALL);
    const char *symfs;
    AUTO(recording) recording = NULL;
    assert_ok(recording_open(samples_write(samples, &symfs), (struct watcher){0}, NULL, &recording));
    static const char *const counts[] = {"1", "7"};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        use_threads(counts[i]);
        AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){0}, &recording->binaries);
        AUTO(profile) profile = NULL;
        assert_ok(
            profile_build(recording, binaries, &(struct profile_settings){0}, (struct watcher){0}, &profile));
        assert_int_equal(profile_entries(profile)->count, 1);
        assert_true(profile_entries(profile)->items[0].squares ==
                    (double)((u128)LONG_PERIOD * LONG_PERIOD * COUNT));
    }
}

static struct distinct_key key_in_array(const void *items, size_t index)
{
    return ((const struct distinct_key *)items)[index];
}

TEST(keys_in_several_lists_are_numbered_as_by_one_map)
{
    enum { KEYS = 100000, LISTS = 5 };
    static const size_t ends[LISTS] = {0, 7, 60000, 60000, KEYS};
    use_threads("7");
    AUTO_FREE struct distinct_key *keys = NEW_ARRAY(struct distinct_key, KEYS);
    for (u64 i = 0; i < KEYS; i++)
        keys[i] = (struct distinct_key){i * i % 30011, (u32)(i % 2)};
    struct key_list lists[LISTS];
    for (size_t i = 0; i < LISTS; i++) {
        size_t start = i ? ends[i - 1] : 0;
        lists[i] = (struct key_list){keys + start, .count = ends[i] - start};
    }
    u32 distinct = number_distinct_keys(lists, LISTS, key_in_array);

    SCOPED(id_map) map = {0};
    for (size_t i = 0; i < LISTS; i++) {
        assert_int_equal(lists[i].first_new, map.count);
        for (size_t j = 0; j < lists[i].count; j++) {
            struct distinct_key key = key_in_array(lists[i].items, j);
            assert_int_equal(lists[i].ids[j], id_map_intern(&map, key.scope, key.key, (u32)map.count));
        }
        free(lists[i].ids);
    }
    assert_int_equal(distinct, map.count);
}
