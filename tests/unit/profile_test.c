/* What a builder and a finished profile promise: several consumers of one pass, snapshots that stay as they
 * are, merging, and answers from any thread. */
#include "base/threads/parallel.h"
#include "profile/build/builder.h"
#include "profile/build/parts.h"
#include "profile/merge/runs.h"
#include "render/export/export.h"
#include "replay/stacks/stack_health.h"
#include "support/samples.h"
#include "support/test.h"
#include "views/table/build.h"
#include "views/table/table.h"

struct opened {
    struct recording *recording;
    struct binary_set *binaries;
};

static void opened_init(struct opened *opened, struct samples *samples)
{
    struct symbol_settings symbols = {0};
    assert_ok(recording_open(samples_write(samples, &symbols.symfs), (struct watcher){0}, NULL,
                             &opened->recording));
    opened->binaries = binary_set_create(&symbols, &opened->recording->binaries);
}

static void opened_deinit(struct opened *opened)
{
    binary_set_cleanup(&opened->binaries);
    recording_cleanup(&opened->recording);
}

static struct profile_settings with_stacks(void)
{
    struct profile_settings settings = {.stacks = STACKS_KEPT};
    profile_settings_want(&settings, DIMENSION_COMM);
    return settings;
}

static struct profile *build(struct opened *opened, struct samples *samples, struct profile_settings settings)
{
    opened_init(opened, samples);
    struct profile *profile = NULL;
    assert_ok(profile_build(opened->recording, opened->binaries, &settings, (struct watcher){0}, &profile));
    return profile;
}

/* As "name self/children", by period. The caller frees it. */
static char *rows_of(const struct profile *profile, enum dimension_id key)
{
    struct table_settings settings = {.with_children = profile_settings(profile)->stacks == STACKS_KEPT};
    sort_key_list_add(&settings.keys, dimension_of(key));
    SCOPED(weighted_stacks) stacks;
    weighted_stacks_init(&stacks, profile);
    SCOPED(table_list) tables;
    table_list_init(&tables, profile, &stacks, &settings);
    SCOPED(output) text = {0};
    FOR_EACH (row, &tables.items[0].rows)
        output_format(&text, "%s %llu/%llu;", table_text(&tables.items[0], row, 0), row->self[0].period,
                      row_weights(row)[0].period);
    return output_take(&text);
}

#define assert_rows(profile, key, expected)           \
    do {                                              \
        AUTO_FREE char *rows = rows_of(profile, key); \
        assert_string_equal(rows, expected);          \
    } while (0)

TEST(two_builders_share_one_pass)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;parse", .period = 7);
    samples_name_thread(samples, 101, "aide");
    samples_add(samples, "main;print", .period = 2, .tid = 101);
    SCOPED(opened) opened;
    opened_init(&opened, samples);

    struct profile_settings stacks = with_stacks();
    struct profile_settings threads = {0};
    profile_settings_want(&threads, DIMENSION_COMM);
    AUTO(replay) replay =
        replay_create_for(opened.recording, opened.binaries, profile_replay_settings(&stacks));
    AUTO(profile_builder) first = profile_builder_create(replay, opened.binaries, &stacks);
    AUTO(profile_builder) second = profile_builder_create(replay, opened.binaries, &threads);
    assert_ok(replay_recording(replay, opened.recording, (struct time_window){0}, (struct watcher){0}));
    profile_builder_stop(first);
    profile_builder_stop(second);
    AUTO(profile) by_stack = profile_builder_finish(first);
    AUTO(profile) by_thread = profile_builder_finish(second);
    assert_rows(by_stack, DIMENSION_SYMBOL, "main 0/9;parse 7/7;print 2/2;");
    assert_rows(by_thread, DIMENSION_COMM, "app 7/7;aide 2/2;");
}

TEST(a_snapshot_stays_as_it_is_while_its_builder_goes_on_and_after_that_is_gone)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;parse", .period = 10, .times = 8);
    SCOPED(opened) opened;
    opened_init(&opened, samples);
    struct profile_settings settings = with_stacks();
    AUTO(replay) replay =
        replay_create_for(opened.recording, opened.binaries, profile_replay_settings(&settings));
    AUTO(profile_builder) builder = profile_builder_create(replay, opened.binaries, &settings);
    assert_ok(replay_recording(replay, opened.recording, (struct time_window){0}, (struct watcher){0}));

    AUTO(profile) first = profile_builder_snapshot(builder);
    profile_builder_decay(builder, false);
    AUTO(profile) faded = profile_builder_snapshot(builder);
    profile_builder_decay(builder, true);
    AUTO(profile) emptied = profile_builder_snapshot(builder);
    profile_builder_destroy(TAKE(builder));
    replay_destroy(TAKE(replay));
    assert_rows(first, DIMENSION_SYMBOL, "main 0/80;parse 80/80;");
    assert_rows(faded, DIMENSION_SYMBOL, "main 0/70;parse 70/70;");
    assert_int_equal(profile_entries(emptied)->items[0].weight.samples, 0);
}

TEST(profiles_of_two_recordings_merge_by_name)
{
    /* The two have their functions at different addresses, and their threads' names in another order. */
    AUTO(samples) monday = samples_create("page-faults");
    samples_add(monday, "main;parse", .period = 5);
    samples_name_thread(monday, 101, "aide");
    samples_add(monday, "main;print", .period = 1, .tid = 101);
    samples_lose(monday, 3);
    SCOPED(opened) first_file;
    AUTO(profile) first = build(&first_file, monday, with_stacks());

    AUTO(samples) tuesday = samples_create("page-faults");
    samples_name_thread(tuesday, 102, "aide");
    samples_add(tuesday, "main;print;flush", .period = 20, .tid = 102);
    samples_add(tuesday, "main;parse", .period = 2);
    samples_lose(tuesday, 4);
    SCOPED(opened) second_file;
    AUTO(profile) second = build(&second_file, tuesday, with_stacks());

    AUTO(profile) merged = profile_merge_runs((const struct profile *[]){first, second}, 2);
    assert_rows(merged, DIMENSION_SYMBOL, "main 0/28;print 1/21;flush 20/20;parse 7/7;");
    assert_rows(merged, DIMENSION_COMM, "aide 21/21;app 7/7;");
    assert_int_equal(profile_sample_counts(merged)->samples, 4);
    assert_int_equal(sample_counts_lost(profile_sample_counts(merged)), 7);
    assert_int_equal(profile_stack_health(merged).samples[STACK_WHOLE], 4);
    assert_rows(first, DIMENSION_SYMBOL, "main 0/6;parse 5/5;print 1/1;");
}

TEST(wall_time_divides_periods_with_stacks_and_without)
{
    AUTO(samples) samples = samples_create("cpu-clock");
    samples_add(samples, "main;alone", .period = 10, .times = 3);
    samples_add(samples, "main;together", .period = 10, .times = 4, .tid = 101);
    struct profile_settings settings = {.weighs_by_wall_time = true};
    profile_settings_want(&settings, DIMENSION_SYMBOL);
    SCOPED(opened) first_file;
    AUTO(profile) flat = build(&first_file, samples, settings);
    assert_rows(flat, DIMENSION_SYMBOL, "alone 30/30;together 20/20;");
    settings.stacks = STACKS_KEPT;
    SCOPED(opened) second_file;
    AUTO(profile) with_callers = build(&second_file, samples, settings);
    assert_rows(with_callers, DIMENSION_SYMBOL, "main 0/50;alone 30/30;together 20/20;");
}

enum { ASKERS = 8 };

struct asking {
    const struct profile *profile;
    char *answers[ASKERS];
};

static void ask(void *context, size_t index)
{
    struct asking *asking = context;
    SCOPED(output) answer = {0};
    AUTO_FREE char *rows = rows_of(asking->profile, DIMENSION_SYMBOL);
    output_text(&answer, rows);
    export_formats[0].write(&(struct export_source){.profile = asking->profile}, &answer);
    asking->answers[index] = output_take(&answer);
}

TEST(only_a_common_cause_of_cut_stacks_gets_advice)
{
    struct stack_health health = {
        .samples = {[STACK_WHOLE] = 900, [STACK_NO_FRAME_POINTER] = 99, [STACK_NO_BINARY] = 1}};
    SCOPED(notes) notes = {0};
    stack_health_explain(&health, &notes);
    assert_int_equal(notes.count, 1);
    assert_contains(notes.items[0].text, "0.10% met a binary that is missing; 9.90% ");
    assert_contains(notes.items[0].text, "--call-graph dwarf");
}

/* It is ThreadSanitizer that would see a profile change as it is asked. */
TEST(a_profile_answers_many_threads_at_once)
{
    AUTO(samples) samples = samples_create("page-faults");
    samples_add(samples, "main;parse", .period = 5);
    samples_add(samples, "print", .period = 1);
    SCOPED(opened) opened;
    AUTO(profile) profile = build(&opened, samples, with_stacks());
    assert_int_equal(setenv("COHORT_THREADS", "8", true), 0);
    struct asking asking = {.profile = profile};
    parallel_for(ASKERS, ask, &asking);
    for (size_t i = 0; i < ASKERS; i++) {
        AUTO_FREE char *answer = asking.answers[i];
        assert_string_equal(answer, "main 0/5;parse 5/5;print 1/1;"
                                    "app;[cut: no frame pointer];print 1\n"
                                    "app;main;parse 5\n");
    }
}
