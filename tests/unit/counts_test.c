/* Readings added up, with known answers. */
#include "perfdata/features/description.h"
#include "support/recordings.h"
#include "support/test.h"
#include "views/counts/comparison.h"

#include <math.h>

static struct reading reading_of(const struct counter_value *counters, size_t count)
{
    struct reading reading = {.duration = 100};
    for (size_t i = 0; i < count; i++)
        vector_push(&reading, counters[i]);
    return reading;
}

#define READING(...)                                        \
    reading_of((const struct counter_value[]){__VA_ARGS__}, \
               COUNT_OF(((const struct counter_value[]){__VA_ARGS__})))

#define ON_CPU(event_, cpu_, value, enabled, running)                                     \
    {                                                                                     \
        .event = (event_), .tid = -1, .cpu = (cpu_), .count = { value, enabled, running } \
    }

TEST(each_counter_is_scaled_before_they_are_added)
{
    SCOPED(event_list) events = {0};
    made_up_events(&events, "{cycles,instructions}");
    SCOPED(metric_list) metrics = {0};
    assert_ok(metric_list_add(&metrics, "ipc"));
    /* A busy CPU that had the counters for a tenth of the time, and a quiet one that always had them. */
    SCOPED(reading) reading = READING(ON_CPU(0, 0, 1000, 100, 10), ON_CPU(1, 0, 3000, 100, 10),
                                      ON_CPU(0, 1, 1000, 100, 100), ON_CPU(1, 1, 800, 100, 100));
    SCOPED(count_table) table;
    const struct stat_setup setup = {.events = &events, .aggregation = AGGREGATE_ALL};
    count_table_init(&table, &setup, &metrics, &reading, 1);
    assert_int_equal(count_table_sum(&table, &table.whole, 0), 11000);
    assert_int_equal(count_table_sum(&table, &table.whole, 1), 30800);
    assert_true(fabs(table.whole.metrics.items[0].value - 2.8) < 1e-9);
}

TEST(a_counter_that_never_ran_is_taken_to_be_like_the_others)
{
    struct scaled_sum sum = {0};
    scaled_sum_add(&sum, (struct count){500, 100, 50});
    scaled_sum_add(&sum, (struct count){0, 20, 0});
    assert_int_equal(scaled_sum_value(sum), 1200);
}

TEST(a_snapshot_is_neither_scaled_nor_a_difference)
{
    SCOPED(event_list) events = {0};
    made_up_events(&events, "r1,r2");
    events.events.items[1].is_snapshot = true;
    SCOPED(reading) before = READING(ON_CPU(0, 0, 700, 100, 50), ON_CPU(1, 0, 700, 100, 50));
    SCOPED(reading) now = READING(ON_CPU(0, 0, 1000, 200, 100), ON_CPU(1, 0, 400, 200, 100));
    SCOPED(reading) interval;
    reading_init_difference(&interval, &now, &before, &events);
    SCOPED(count_table) table;
    const struct stat_setup setup = {.events = &events, .aggregation = AGGREGATE_ALL};
    count_table_init(&table, &setup, &(struct metric_list){0}, &interval, 1);
    assert_int_equal(count_table_sum(&table, &table.whole, 0), 600);
    assert_int_equal(count_table_sum(&table, &table.whole, 1), 400);
}

static const struct series *series_named(const struct comparison *comparison, const char *name)
{
    FOR_EACH (quantity, &comparison->quantities)
        if (text_equal(quantity->name, name))
            return &quantity->series[0];
    fail_msg("there is no %s", name);
    abort();
}

TEST(runs_on_different_kinds_of_core_are_compared_by_their_totals)
{
    SCOPED(event_list) events = {0};
    made_up_events(&events, "{cycles,instructions},{cycles,instructions}");
    FOR_EACH (event, &events.events) {
        AUTO_FREE char *name = TAKE(event->name);
        event->core_kind = text_copy(event->group ? "small" : "large");
        event->name = text_format("%s/%s/", event->core_kind, name);
    }
    SCOPED(metric_list) metrics = {0};
    assert_ok(metric_list_add(&metrics, "ipc"));
    SCOPED(reading_list) runs = {0};
    vector_push(&runs, READING(ON_CPU(0, 0, 100, 9, 9), ON_CPU(1, 0, 300, 9, 9), ON_CPU(2, 1, 0, 0, 0),
                               ON_CPU(3, 1, 0, 0, 0)));
    vector_push(&runs, READING(ON_CPU(0, 0, 0, 0, 0), ON_CPU(1, 0, 0, 0, 0), ON_CPU(2, 1, 300, 9, 9),
                               ON_CPU(3, 1, 300, 9, 9)));
    SCOPED(comparison) comparison = {0};
    comparison_add_command(&comparison, "one", 0);
    const struct stat_setup setup = {.events = &events, .aggregation = AGGREGATE_ALL};
    FOR_EACH (run, &runs) {
        SCOPED(count_table) table;
        count_table_init(&table, &setup, &metrics, run, 1);
        comparison_add_run(&comparison, 0, &table, 0);
    }
    static const struct {
        const char *name;
        double mean;
    } expected[] = {{"cycles", 200},
                    {"instructions", 300},
                    {"large/cycles/", 50},
                    {"ipc on large", 3},
                    {"ipc on small", 1}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_null(series_named(&comparison, expected[i].name)->withheld);
        assert_true(series_named(&comparison, expected[i].name)->moments.mean == expected[i].mean);
    }
}

TEST(an_attr_grows_in_a_file_only_for_config3)
{
    SCOPED(event_list) events = {0};
    made_up_events(&events, "r1/config3=7/");
    SCOPED(schema) schema = {0};
    assert_ok(schema_init_from(&schema, &events));
    assert_int_equal(schema_attr_size(&schema), 136);
    SCOPED(output) stored = {0};
    put_attr(&stored, &events.events.items[0], 136);
    assert_int_equal(load_u64(stored.bytes + 128), 7);
    schema.list.events.items[0].config3 = 0;
    assert_int_equal(schema_attr_size(&schema), PERF_ATTR_SIZE_VER0);
}
