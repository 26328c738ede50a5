/* The recorder's threads: what they write, and which CPUs they serve. */
#include "base/io/file.h"
#include "capture/open/drain_layout.h"
#include "capture/record/recorder.h"
#include "support/rings.h"
#include "support/test.h"

enum { CPUS = 12, ROUNDS = 5, SAMPLES_EACH = 24, RING_BYTES = 2 << 20 };

struct threads {
    size_t cpus_for_each_drainer; /* or 0 for none */
    u32 unwinders;
};

/* All CPUs take their samples at the same times, and now and then a process loses its code or gets it back.
 * Returns how many samples were taken in code. */
static u64 fill_rings(struct made_up_rings *made, u64 round)
{
    u64 seed = round;
    u64 in_code = 0;
    for (size_t cpu = 0; cpu < CPUS; cpu++) {
        bool has_code = false;
        for (u64 i = 0; i < SAMPLES_EACH; i++) {
            u64 time = 1000 + 10 * (round * SAMPLES_EACH + i);
            if (!i || !random_below(&seed, 6)) {
                has_code = !has_code;
                made_up_rings_map(made, cpu, time - 1, has_code);
            }
            made_up_rings_sample(made, cpu, time);
            in_code += has_code;
            if (i % 5 == 0)
                made_up_rings_wake(made, cpu);
        }
    }
    return in_code;
}

static void record_rings(struct made_up_rings *made, struct threads threads, bool unwinds,
                         struct output *file)
{
    char *const command_line[] = {(char[]){"test"}, NULL};
    struct recorder_settings settings = {.path = scratch_path("rings.data"),
                                         .unwinds = unwinds,
                                         .unwinding_threads = threads.unwinders,
                                         .command_line = command_line};
    AUTO(recorder) recorder = NULL;
    assert_ok(recorder_create(&settings, &recorder));
    assert_ok(recorder_begin(recorder, &made->schema, false));
    assert_ok(recorder_publish(recorder));
    AUTO(drainers) drainers = NULL;
    if (threads.cpus_for_each_drainer)
        assert_ok(made_up_rings_start_drainers(made, threads.cpus_for_each_drainer, &drainers));

    made->sample_count = 0;
    u64 in_code = 0;
    SCOPED(round) round = {0};
    for (u64 i = 0; i < ROUNDS; i++) {
        in_code += fill_rings(made, i);
        if (drainers)
            drainers_collect(drainers, &round);
        for (size_t cpu = 0; !drainers && cpu < CPUS; cpu++)
            ring_drain(&made->rings.items[cpu], &made->schema, &round.first);
        assert_ok(recorder_add_round(recorder, &round, false));
    }
    assert_ok(recorder_finish(recorder, &(struct output){0}, (struct ending){ENDING_UNKNOWN, 0}));

    SCOPED(notes) notes = {0};
    struct recorder_summary summary = recorder_summarise(recorder, &notes);
    free(summary.files);
    assert_int_equal(summary.counts.samples, CPUS * ROUNDS * SAMPLES_EACH);
    assert_in_range(in_code, summary.counts.samples / 4, summary.counts.samples * 3 / 4);
    assert_int_equal(summary.health.samples[STACK_WHOLE], unwinds ? in_code : 0);
    AUTO_FREE char *bytes = NULL;
    size_t size = 0;
    assert_ok(file_read(settings.path, &bytes, &size));
    output_bytes(file, bytes, size);
    unlink(settings.path);
}

static void assert_same_file_with_threads(bool unwinds)
{
    static const struct threads ways[] = {{0, 2}, {CPUS, 1}, {5, 7}, {1, 32}};
    SCOPED(made_up_rings) made;
    assert_ok(made_up_rings_init(&made, CPUS, RING_BYTES));
    SCOPED(output) alone = {0};
    record_rings(&made, (struct threads){0, 1}, unwinds, &alone);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        SCOPED(output) file = {0};
        record_rings(&made, ways[i], unwinds, &file);
        assert_int_equal(file.size, alone.size);
        assert_true(memcmp(file.bytes, alone.bytes, alone.size) == 0);
    }
}

TEST(the_file_is_the_same_however_many_threads_drain_and_unwind)
{
    assert_same_file_with_threads(true);
}

TEST(so_is_one_that_keeps_the_copies_of_the_stacks)
{
    assert_same_file_with_threads(false);
}

/* Two packages, each a NUMA node of six cores. CPU N and CPU N + 12 share a core. */
static void make_up_machine(void)
{
    scratch_write_text("sys/devices/system/cpu/online", "0-23\n");
    scratch_write_text("sys/devices/system/cpu/present", "0-23\n");
    scratch_write_text("sys/devices/system/node/online", "0-1\n");
    scratch_write_text("sys/devices/system/node/node0/cpulist", "0-5,12-17\n");
    scratch_write_text("sys/devices/system/node/node1/cpulist", "6-11,18-23\n");
    for (int cpu = 0; cpu < 24; cpu++) {
        AUTO_FREE char *package =
            text_format("sys/devices/system/cpu/cpu%d/topology/physical_package_id", cpu);
        AUTO_FREE char *core = text_format("sys/devices/system/cpu/cpu%d/topology/core_id", cpu);
        scratch_write_text(package, cpu % 12 < 6 ? "0" : "1");
        scratch_write_text(core, (char[]){(char)('0' + cpu % 6), '\0'});
    }
    setenv("COHORT_SYSFS", scratch_path("sys"), true);
}

static void assert_group(const struct drain_layout *layout, size_t index, const char *cpus,
                         const char *affinity)
{
    AUTO_FREE char *served = cpu_list_format(&layout->items[index].cpus);
    AUTO_FREE char *run_on = cpu_list_format(&layout->items[index].affinity);
    assert_string_equal(served, cpus);
    assert_string_equal(run_on, affinity);
}

TEST(threads_serve_the_cpus_of_their_spec)
{
    static const struct {
        const char *spec;
        size_t count;
        const char *last_cpus;
        const char *last_affinity;
    } cases[] = {
        {"cpu", 24, "23", "23"},
        {"Core", 12, "11,23", "11,23"},
        {"package", 2, "6-11,18-23", "6-11,18-23"},
        {"numa", 2, "6-11,18-23", "6-11,18-23"},
        {"0,2-4/2-4:1,20-99/5-7", 2, "1,20-23", "5-7"},
    };
    make_up_machine();
    SCOPED(drain_layout) layout = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(drain_layout_parse(&layout, cases[i].spec));
        assert_int_equal(layout.count, cases[i].count);
        assert_group(&layout, layout.count - 1, cases[i].last_cpus, cases[i].last_affinity);
    }
    assert_int_equal(drain_layout_group_of(&layout, 21), 1);
    assert_int_equal(drain_layout_group_of(&layout, 9), layout.count);
    assert_fails(drain_layout_parse(&layout, "0-3/0:3-5/1"), ERROR_BAD_VALUE, "CPU 3");
    assert_fails(drain_layout_parse(&layout, "0/7:1/7"), ERROR_BAD_VALUE, "CPU 7");
    assert_fails(drain_layout_parse(&layout, "0/90-99"), ERROR_BAD_VALUE, "90-99");
    assert_fails(drain_layout_parse(&layout, "0/0:1"), ERROR_BAD_VALUE, "numa");
    unsetenv("COHORT_SYSFS");
}

TEST(unasked_threads_stay_on_their_node_and_on_the_cpus_that_cohort_may_use)
{
    make_up_machine();
    SCOPED(id_list) cpus = {0};
    SCOPED(id_list) allowed = {0};
    SCOPED(drain_layout) layout = {0};
    assert_ok(cpu_list_parse(&allowed, "4-7"));
    assert_ok(cpu_list_parse(&cpus, "0-7"));
    assert_ok(drain_layout_choose(&layout, &cpus, &allowed));
    assert_int_equal(layout.count, 0);
    assert_ok(cpu_list_parse(&cpus, "8-17"));
    assert_ok(drain_layout_choose(&layout, &cpus, &allowed));
    assert_int_equal(layout.count, 3);
    assert_group(&layout, 0, "0-5,12-13", "4-5");
    assert_group(&layout, 1, "14-17", "4-5");
    assert_group(&layout, 2, "6-11", "6-7");
    unsetenv("COHORT_SYSFS");
}
