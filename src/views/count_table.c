#include "views/count_table.h"

#include "events/names.h"

static void row_init(struct count_row *row, size_t events)
{
    *row = (struct count_row){.tid = -1,
                              .cpu = -1,
                              .counts = NEW_ARRAY(struct count, events),
                              .spreads = NEW_ARRAY(struct moments, events),
                              .has_counter = NEW_ARRAY(bool, events)};
}

static void row_deinit(struct count_row *row)
{
    FOR_EACH (total, &row->totals)
        free(total->name);
    vector_deinit(&row->totals);
    binding_list_deinit(&row->metrics);
    id_list_deinit(&row->cpus);
    free(row->has_counter);
    free(row->spreads);
    free(row->counts);
    free(row->label);
}

static struct cpu_place place_of(const struct stat_setup *setup, i32 cpu)
{
    struct cpu_place place =
        (u32)cpu < setup->topology.count ? setup->topology.items[cpu] : (struct cpu_place){0};
    place.core = setup->aggregation == AGGREGATE_BY_CORE ? place.core : 0;
    place.die = setup->aggregation == AGGREGATE_BY_SOCKET ? 0 : place.die;
    return place;
}

static void label_row(struct count_row *row, const struct stat_setup *setup,
                      const struct counter_value *counter)
{
    struct cpu_place place = row->place = place_of(setup, counter->cpu);
    if (setup->aggregation == AGGREGATE_BY_THREAD) {
        char *const *name = map_find(&setup->thread_names, 0, (u32)counter->tid);
        row->label = text_format("%s-%d", name && *name ? *name : "", row->tid = counter->tid);
    } else if (setup->aggregation == AGGREGATE_BY_CPU) {
        row->label = text_format("CPU%d", row->cpu = counter->cpu);
    } else if (setup->aggregation == AGGREGATE_BY_SOCKET) {
        row->label = text_format("S%u", place.socket);
    } else if (setup->aggregation == AGGREGATE_BY_DIE) {
        row->label = text_format("S%u-D%u", place.socket, place.die);
    } else {
        row->label = text_format("S%u-D%u-C%u", place.socket, place.die, place.core);
    }
}

static struct count_row *row_of(struct count_table *table, const struct counter_value *counter)
{
    enum aggregation aggregation = table->setup->aggregation;
    struct cpu_place place = place_of(table->setup, counter->cpu);
    bool is_single = aggregation == AGGREGATE_BY_THREAD || aggregation == AGGREGATE_BY_CPU;
    u64 key = !is_single ? (u64)place.die << 32 | place.core
                         : (u32)(aggregation == AGGREGATE_BY_CPU ? counter->cpu : counter->tid);
    struct count_row *row = map_entry(&table->rows, is_single ? 0 : place.socket, key);
    if (!row->counts) {
        row_init(row, table->setup->events->events.count);
        label_row(row, table->setup, counter);
    }
    if (!is_single && !id_list_contains(&row->cpus, (u32)counter->cpu))
        vector_push(&row->cpus, (u32)counter->cpu);
    return row;
}

static u64 shown_count(const struct count_table *table, struct count count)
{
    return table->setup->is_unscaled ? count.value : count_scaled(count);
}

/* `earlier` holds each row's counts from before this run. */
static void end_run(const struct count_table *table, struct count_row *row, struct count *earlier)
{
    for (size_t i = 0; i < table->setup->events->events.count; i++) {
        moments_add(&row->spreads[i], (double)shown_count(table, count_since(row->counts[i], earlier[i])));
        earlier[i] = row->counts[i];
    }
}

static void add_runs(struct count_table *table, const struct reading *readings, size_t count)
{
    size_t events = table->setup->events->events.count;
    AUTO_VECTOR(struct count) earlier = {0};
    for (const struct reading *reading = readings; reading < readings + count; reading++) {
        FOR_EACH (counter, reading) {
            struct count_row *rows[] = {
                &table->whole, table->setup->aggregation == AGGREGATE_ALL ? NULL : row_of(table, counter)};
            for (size_t i = 0; i < COUNT_OF(rows) && rows[i]; i++) {
                count_add(&rows[i]->counts[counter->event], counter->count);
                rows[i]->has_counter[counter->event] = true;
            }
        }
        vector_extend(&earlier, (table->rows.count + 1) * events - earlier.count);
        end_run(table, &table->whole, earlier.items);
        for (size_t i = 0; i < table->rows.count; i++)
            end_run(table, &table->rows.items[i], earlier.items + (i + 1) * events);
        table->duration += reading->duration;
        moments_add(&table->durations, (double)reading->duration);
    }
}

/* An event may stand in several groups of one kind of core. Only the first of them counts. */
static void add_totals(const struct count_table *table, struct count_row *row)
{
    SCOPED(string_table) names = {0};
    SCOPED(string_table) seen = {0};
    const struct event_list *events = table->setup->events;
    for (u32 i = 0; i < events->events.count; i++) {
        const struct event *event = &events->events.items[i];
        if (!event->core_kind || !row->has_counter[i] ||
            string_table_intern(&seen, event->name) + 1 < seen.count)
            continue;
        AUTO_FREE char *base = event_base_name(event);
        const char *modifiers = event_name_modifiers(event->name);
        AUTO_FREE char *name = text_format("%s%s%s", base, *modifiers ? ":" : "", modifiers);
        u32 total = string_table_intern(&names, name);
        if (total == row->totals.count)
            vector_push(&row->totals, (struct kind_total){TAKE(name), i, 0});
        row->totals.items[total].scaled += shown_count(table, row->counts[i]);
    }
}

static void finish_row(const struct count_table *table, struct count_row *row,
                       const struct metric_list *metrics)
{
    const struct event_list *events = table->setup->events;
    const struct outcome_list *outcomes = table->setup->outcomes;
    SCOPED(id_list) among = {0};
    for (u32 i = 0; i < events->events.count; i++)
        if (count_row_shows(table, row, i))
            vector_push(&among, i);
    struct evidence evidence = {.events = events,
                                .outcomes = outcomes,
                                .counts = row->counts,
                                .among = &among,
                                .runs = table->runs,
                                .duration = MAX(table->duration, 1)};
    binding_list_init(&row->metrics, metrics, &evidence);
    binding_list_evaluate(&row->metrics, &evidence);
    if (row->cpu == -1)
        add_totals(table, row);
}

static int compare_rows(const void *left, const void *right)
{
    const struct count_row *a = left, *b = right;
    const i64 x[] = {a->tid, a->cpu, a->place.socket, a->place.die, a->place.core},
              y[] = {b->tid, b->cpu, b->place.socket, b->place.die, b->place.core};
    size_t i = 0;
    while (i + 1 < COUNT_OF(x) && x[i] == y[i])
        i++;
    return COMPARE(x[i], y[i]);
}

void count_table_init(struct count_table *table, const struct stat_setup *setup,
                      const struct metric_list *metrics, const struct reading *readings, size_t count)
{
    *table = (struct count_table){.setup = setup, .runs = (u32)count, .last = &readings[count - 1]};
    row_init(&table->whole, setup->events->events.count);
    add_runs(table, readings, count);
    id_map_clear(&table->rows.index);
    vector_sort(&table->rows, compare_rows);
    finish_row(table, &table->whole, metrics);
    FOR_EACH (row, &table->rows)
        finish_row(table, row, metrics);
}

void count_table_deinit(struct count_table *table)
{
    row_deinit(&table->whole);
    FOR_EACH (row, &table->rows)
        row_deinit(row);
    map_deinit(&table->rows);
}

struct error *aggregation_check(enum aggregation aggregation, const struct reading *counters)
{
    bool any_thread = !counters->count, any_cpu = !counters->count;
    FOR_EACH (counter, counters) {
        any_thread |= counter->tid != -1;
        any_cpu |= counter->cpu != -1;
    }
    if (aggregation == AGGREGATE_BY_THREAD && !any_thread)
        return error_hint(
            error_new(ERROR_MISSING_FIELD, "these are counts of whole CPUs, which cannot be split by thread"),
            "Name the processes with -p.");
    if (aggregation != AGGREGATE_BY_THREAD && aggregation != AGGREGATE_ALL && !any_cpu)
        return error_hint(error_new(ERROR_MISSING_FIELD, "these counts were not kept apart by CPU"),
                          "Record them with -A or -a.");
    return NULL;
}

double count_table_value(const struct count_table *table, const struct count_row *row, size_t event)
{
    return (double)shown_count(table, row->counts[event]) / table->runs;
}

void count_table_explain(const struct count_table *table, bool all, struct notes *notes)
{
    const struct event_list *events = table->setup->events;
    for (size_t i = 0; i < events->events.count; i++) {
        const struct event *event = &events->events.items[i];
        struct count count = table->whole.counts[i];
        struct event_outcome outcome = outcome_of(table->setup->outcomes, i);
        if (count.enabled && !count.running)
            notes_add(notes, NOTE_NEVER_COUNTED,
                      "%s never got a counter. A pinned event or the NMI watchdog may hold it, or the run "
                      "was too short for its turn.",
                      event->name);
        else if (all && outcome.status != EVENT_OPENED)
            notes_add(notes, outcome.status == EVENT_FORBIDDEN ? NOTE_NOT_PERMITTED : NOTE_UNSUPPORTED_EVENT,
                      "%s is %s: %s.", event->name, outcome_words(outcome), outcome.reason);
        else if (all && count_was_rotated(count))
            notes_add(notes, NOTE_MULTIPLEXED,
                      "Events with a percentage shared the counters and saw only that much of the run, so "
                      "their totals are %s. --no-multiplex makes them exact.",
                      table->setup->is_unscaled ? "too low" : "estimates");
        if (all && event_is_clock(&event->attr) && event->attr.exclude_user != event->attr.exclude_kernel)
            notes_add(notes, NOTE_CLOCK_IGNORES_MODIFIERS,
                      "The count of a clock takes in both user and system time, whatever its modifiers.");
    }
}
