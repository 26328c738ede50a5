/* A recording that is indexed and built in parts, on several threads, gives what was put into it. */
#include "base/text.h"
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

TEST(the_parts_of_a_large_recording_hold_each_sample_once)
{
    assert_int_equal(setenv("COHORT_THREADS", "4", true), 0);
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

    /* Each part has its own entry for each thread, which shows that there were parts. */
    assert_true(profile_entries(profile)->count > THREADS);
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
    /* The early threads have no names, so only the early part meets them. Stacks differ in weight, since rows
     * that tie stand in order of arrival. */
    samples_add(samples, "main;parse;read", .tid = 101, .times = 2000, .period = 3);
    samples_add(samples, "main;parse", .tid = 102, .times = 1000);
    samples_name_thread(samples, 103, "writer");
    samples_add(samples, "main;print;write", .tid = 103, .times = 3000, .period = 5);
    samples_add(samples, "main;parse;read", .times = 2000);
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
